import { InputError } from '../../errors.ts';
import type { GgufHeader } from '../../ggml/gguf-header.ts';
import { checkCase } from '../../graphs/cases.ts';

/** Generating, a small batch, and llama.cpp's usual part of a prompt. */
const TOKENS = [1, 8, 512];
const CACHED_TOKENS = 1024;

/** The CPU's reference for more multiply-adds than this takes many seconds. */
const MAX_WORK = 2 ** 35;

type Tensor = GgufHeader['tensors'][number];

/** The products, norms, rotations and attention of a model, at its own shapes and types. */
export function graphsOfModel({ metadata, tensors }: GgufHeader): string[] {
  const setting = (name: string): number | undefined =>
    Number(metadata.get(`${metadata.get('general.architecture')}.${name}`)) || undefined;
  const weights = tensors.filter(
    ({ name, type }) => name.endsWith('.weight') && !/^i\d/.test(type),
  );
  if (weights.length === 0) throw new InputError('The model has no weights.');
  const graphs = TOKENS.flatMap((tokens) => [
    ...weights.flatMap((tensor) => graphsOfWeight(tensor, tokens, setting('expert_used_count'))),
    ...graphsOfAttention(setting, tokens),
  ]);
  return [...new Set(graphs)].map(checkCase);
}

function graphsOfWeight({ name, shape, type }: Tensor, n: number, used?: number): string[] {
  const [k = 1, m = 1, experts] = shape;
  if (shape.length === 1) return name.includes('norm') ? [`RMS_NORM_MUL(ne=[${k},${n}])`] : [];
  const isTable = name.startsWith('token_embd');
  const lookUp = isTable ? [`GET_ROWS(type=${type},n=${k},rows=${n},table=${m})`] : [];
  // Logits are made for the last token alone, and the embeddings may serve as their weights.
  const isOutput = isTable || name === 'output.weight';
  if ((isOutput && n > 1) || k * m * n * (experts ? (used ?? 1) : 1) > MAX_WORK) return lookUp;
  const factors = `type_a=${type},m=${m},k=${k},n=${n}`;
  if (experts === undefined) return [...lookUp, `MUL_MAT(${factors})`];
  const isStack = used && name.includes('_exps');
  return isStack ? [`MUL_MAT_ID(${factors},used=${used},unused=${experts - used})`] : [];
}

function graphsOfAttention(setting: (name: string) => number | undefined, n: number): string[] {
  const heads = setting('attention.head_count');
  if (!heads) return [];
  const groups = setting('attention.head_count_kv') || heads;
  const hsk = setting('attention.key_length') ?? (setting('embedding_length') ?? heads) / heads;
  const hsv = setting('attention.value_length') ?? hsk;
  const rotated = Math.min(setting('rope.dimension_count') ?? hsk, hsk);
  const cache = `kv=${CACHED_TOKENS},heads=${groups},gqa=${heads / groups}`;
  const rotation = `pairs=${rotated / 2},unrotated=${(hsk - rotated) / 2},heads=${heads},tokens=${n}`;
  if (![hsk / 2, rotated / 2, heads / groups].every(Number.isInteger)) return [];
  return [
    `FLASH_ATTN_EXT(hsk=${hsk},hsv=${hsv},${cache},n=${n},mask=unit,f32_sums=1)`,
    // Which of the two an architecture uses is not in the file.
    ...(rotated > 0
      ? ['normal', 'neox'].map((mode) => `ROPE(${rotation},mode=${mode},positions=500)`)
      : []),
  ];
}
