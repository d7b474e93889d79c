import { writeFile } from 'node:fs/promises';

// A llama of two layers with random weights and no tokenizer, in GGUF version 3.

const WIDTH = 128;
const HIDDEN = 256;
const VOCABULARY = 256;
const LAYERS = 2;
const ALIGNMENT = 32;
const F32_TENSOR = 0;

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

function typed(value) {
  if (typeof value === 'string') return [u32(8), text(value)];
  if (Number.isInteger(value)) return [u32(4), u32(value)];
  return [u32(6), Buffer.from(Float32Array.of(value).buffer)];
}

const METADATA = {
  'general.architecture': 'llama',
  'llama.context_length': 4096,
  'llama.embedding_length': WIDTH,
  'llama.feed_forward_length': HIDDEN,
  'llama.block_count': LAYERS,
  'llama.vocab_size': VOCABULARY,
  'llama.attention.head_count': 2,
  'llama.attention.head_count_kv': 2,
  'llama.attention.layer_norm_rms_epsilon': 1e-5,
  'tokenizer.ggml.model': 'no_vocab',
};

const LAYER = {
  attn_norm: [WIDTH],
  attn_q: [WIDTH, WIDTH],
  attn_k: [WIDTH, WIDTH],
  attn_v: [WIDTH, WIDTH],
  attn_output: [WIDTH, WIDTH],
  ffn_norm: [WIDTH],
  ffn_gate: [WIDTH, HIDDEN],
  ffn_up: [WIDTH, HIDDEN],
  ffn_down: [HIDDEN, WIDTH],
};

const TENSORS = [
  ['token_embd', [WIDTH, VOCABULARY]],
  ['output_norm', [WIDTH]],
  ['output', [WIDTH, VOCABULARY]],
  ...Array.from({ length: LAYERS }, (_, layer) =>
    Object.entries(LAYER).map(([name, shape]) => [`blk.${layer}.${name}`, shape]),
  ).flat(),
];

export async function writeTinyModel(file) {
  const weights = [];
  const header = [Buffer.from('GGUF'), u32(3), u64(TENSORS.length)];
  header.push(u64(Object.keys(METADATA).length));
  for (const [key, value] of Object.entries(METADATA)) header.push(text(key), ...typed(value));
  let offset = 0;
  for (const [name, shape] of TENSORS) {
    header.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64));
    header.push(u32(F32_TENSOR), u64(offset));
    const length = shape.reduce((all, size) => all * size);
    const values = Float32Array.from({ length }, () => (Math.random() - 0.5) / 10);
    weights.push(Buffer.from(values.buffer));
    offset += values.byteLength;
  }
  const head = Buffer.concat(header);
  const padding = Buffer.alloc(-head.length & (ALIGNMENT - 1));
  await writeFile(file, Buffer.concat([head, padding, ...weights]));
  return file;
}
