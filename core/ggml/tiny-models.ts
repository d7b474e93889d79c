import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { bytesOf, encodeGguf, type GgufTensor, type GgufValue } from './gguf.ts';

// Llamas of two layers with seeded random weights. They take a real model's paths through ggml,
// and say nothing of its speed.

export const TINY_MODELS = {
  'tiny-dense-f32': { experts: 0, quantised: false },
  'tiny-dense-q4_K': { experts: 0, quantised: true },
  'tiny-moe-f32': { experts: 4, quantised: false },
  'tiny-moe-q4_K': { experts: 4, quantised: true },
};
export type TinyModel = keyof typeof TINY_MODELS;

export const isTinyModel = (name: string): name is TinyModel => Object.hasOwn(TINY_MODELS, name);

/** One block of a K-quant, and so the shortest row that can have one. */
const WIDTH = 256;
const KV_WIDTH = WIDTH / 2;
const VOCABULARY = 256;
const LAYERS = 2;

/** Each byte of a draw is random. */
type Random = () => number;

/** The same bytes on every machine. */
export function tinyModel(name: TinyModel): Uint8Array[] {
  const { experts, quantised } = TINY_MODELS[name];
  const generator = xoroshiro128plus(1);
  const random = (): number => generator.next();
  const tensors = shapesOf(experts).map(([tensor, shape]): GgufTensor => {
    const length = shape.reduce((all, size) => all * size);
    // As in the usual Q4_K_M mix, the output is finer, and norms and routers stay exact.
    const coarse = tensor === 'output' ? q6K : q4K;
    const matrix = quantised && !tensor.endsWith('gate_inp') ? coarse : f32;
    const fill = shape.length === 1 ? ones : matrix;
    return { name: `${tensor}.weight`, shape, ...fill(length, random) };
  });
  return encodeGguf({ ...architecture(experts), ...tokenizer() }, tensors);
}

function architecture(experts: number): Record<string, GgufValue> {
  return {
    'general.architecture': 'llama',
    'llama.context_length': 32_768,
    'llama.embedding_length': WIDTH,
    'llama.feed_forward_length': WIDTH,
    'llama.block_count': LAYERS,
    'llama.attention.head_count': 4,
    'llama.attention.head_count_kv': 2,
    'llama.attention.layer_norm_rms_epsilon': 1e-5,
    ...(experts > 0 && { 'llama.expert_count': experts, 'llama.expert_used_count': 2 }),
  };
}

/** A token for each printable character. None is a part of one, so all that it writes is text. */
function tokenizer(): Record<string, GgufValue> {
  const kinds = { '<unk>': 2, '<s>': 3, '</s>': 3, '<0x0A>': 6 };
  const tokens = [...Object.keys(kinds), '▁'];
  for (let code = 0x21; tokens.length < VOCABULARY; code++) {
    if (code < 0x7f || code > 0xff) tokens.push(String.fromCodePoint(code));
  }
  const types = new Int32Array(VOCABULARY).fill(1);
  types.set(Object.values(kinds));
  return {
    'tokenizer.ggml.model': 'llama',
    'tokenizer.ggml.tokens': tokens,
    'tokenizer.ggml.scores': new Float32Array(VOCABULARY),
    'tokenizer.ggml.token_type': types,
  };
}

function shapesOf(experts: number): [string, number[]][] {
  const square = [WIDTH, WIDTH];
  const stack = [...square, experts];
  const layer = {
    attn_norm: [WIDTH],
    attn_q: square,
    attn_k: [WIDTH, KV_WIDTH],
    attn_v: [WIDTH, KV_WIDTH],
    attn_output: square,
    ffn_norm: [WIDTH],
    ...(experts === 0
      ? { ffn_gate: square, ffn_up: square, ffn_down: square }
      : { ffn_gate_exps: stack, ffn_up_exps: stack, ffn_down_exps: stack }),
    ...(experts > 0 && { ffn_gate_inp: [WIDTH, experts] }),
  };
  const layers = Array.from({ length: LAYERS }, (_, index) =>
    Object.entries(layer).map(([name, shape]): [string, number[]] => [
      `blk.${index}.${name}`,
      shape,
    ]),
  );
  return [
    ['token_embd', [WIDTH, VOCABULARY]],
    ['output_norm', [WIDTH]],
    ['output', [WIDTH, VOCABULARY]],
    ...layers.flat(),
  ];
}

// Weights spread by about 1/√WIDTH, so that each layer's values are as large as its input's, and
// a mistake anywhere reaches the logits.

type Contents = Pick<GgufTensor, 'type' | 'data'>;

function ones(length: number): Contents {
  return { type: 0, data: bytesOf(new Float32Array(length).fill(1)) };
}

function f32(length: number, random: Random): Contents {
  const weights = Float32Array.from({ length }, () => (random() / 2 ** 31) * 0.11);
  return { type: 0, data: bytesOf(weights) };
}

/** Any bytes are a valid block, once its half-precision scales are set. */
function blocks(length: number, random: Random, size: number, scales: number[][]): Uint8Array {
  const data = Uint8Array.from({ length: (length / WIDTH) * size }, random);
  const view = new DataView(data.buffer);
  for (let start = 0; start < data.length; start += size) {
    for (const [offset = 0, half = 0] of scales) view.setUint16(start + offset, half, true);
  }
  return data;
}

/** Its scale is 2⁻¹², and that of its minimums 7.5 times as much, which centres it on 0. */
function q4K(length: number, random: Random): Contents {
  const scales = [
    [0, 0x0c00],
    [2, 0x1780],
  ];
  return { type: 12, data: blocks(length, random, 144, scales) };
}

/** Its scale is 2⁻¹⁴. */
function q6K(length: number, random: Random): Contents {
  return { type: 14, data: blocks(length, random, 210, [[208, 0x0400]]) };
}
