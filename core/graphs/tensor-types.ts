import { InputError } from '../errors.ts';

/** The elements and bytes of one block of each of ggml's types. */
const BLOCKS: Record<string, [elements: number, bytes: number]> = {
  f32: [1, 4],
  f16: [1, 2],
  bf16: [1, 2],
  i8: [1, 1],
  i16: [1, 2],
  i32: [1, 4],
  i64: [1, 8],
  q8_0: [32, 34],
  q4_0: [32, 18],
  q4_1: [32, 20],
  q5_0: [32, 22],
  q5_1: [32, 24],
  iq4_nl: [32, 18],
  q1_0: [128, 18],
  q2_0: [64, 18],
  q2_K: [256, 84],
  q3_K: [256, 110],
  q4_K: [256, 144],
  q5_K: [256, 176],
  q6_K: [256, 210],
  iq1_s: [256, 50],
  iq1_m: [256, 56],
  iq2_xxs: [256, 66],
  iq2_xs: [256, 74],
  iq2_s: [256, 82],
  iq3_xxs: [256, 98],
  iq3_s: [256, 110],
  iq4_xs: [256, 136],
  tq1_0: [256, 54],
  tq2_0: [256, 66],
  mxfp4: [32, 17],
  nvfp4: [64, 36],
};

export const TENSOR_TYPES = Object.keys(BLOCKS);
export const FLOAT_TYPES = ['f32', 'f16', 'bf16'];
export const QUANTISED_TYPES = TENSOR_TYPES.filter((type) => blockOf(type).elements > 1);
/** Those that a GPU can write, and so those of a KV cache. */
export const CACHE_TYPES = QUANTISED_TYPES.slice(0, QUANTISED_TYPES.indexOf('q2_K'));

export function blockOf(type: string): { elements: number; bytes: number } {
  const block = Object.hasOwn(BLOCKS, type) ? BLOCKS[type] : undefined;
  if (!block) throw new InputError(`vklab knows no tensor type ${type}.`);
  return { elements: block[0], bytes: block[1] };
}
