import { GGUF_TYPES } from './gguf.ts';

/** What a GGUF file says before its weights. */
export interface GgufHeader {
  /** Its texts and whole numbers. */
  metadata: Map<string, string | number>;
  tensors: { name: string; shape: number[]; type: string }[];
}

/** A header holds the whole vocabulary, which takes about 15 MB in the largest models. */
export const MAX_HEADER_BYTES = 64 << 20;

/** By ggml's numbers for them, which files keep and so never change. */
const TENSOR_TYPES =
  `f32 f16 q4_0 q4_1 - - q5_0 q5_1 q8_0 q8_1 q2_K q3_K q4_K q5_K q6_K q8_K iq2_xxs
  iq2_xs iq3_xxs iq1_s iq4_nl iq3_s iq2_s iq4_xs i8 i16 i32 i64 f64 iq1_m bf16 - - - tq1_0 tq2_0
  - - - mxfp4 nvfp4 q1_0 q2_0 f8_e4m3`.split(/\s+/);

/** Of each type of value, by its number. Strings and arrays have no one size. */
const VALUE_BYTES = [1, 1, 2, 2, 4, 4, 4, 1, null, null, 8, 8, 8];

/** Throws an Error with a clause that says what is wrong. */
export function readGgufHeader(bytes: Uint8Array): GgufHeader {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const decoder = new TextDecoder();
  let offset = 0;
  const take = (length: number): number => {
    if (offset + length > bytes.length) throw new Error('its header is cut short or damaged');
    offset += length;
    return offset - length;
  };
  const u32 = (): number => view.getUint32(take(4), true);
  const u64 = (): number => Number(view.getBigUint64(take(8), true));
  const text = (length = u64()): string => decoder.decode(bytes.subarray(take(length), offset));

  function skip(type: number, count: number): void {
    const size = VALUE_BYTES[type];
    if (size) take(size * count);
    else if (type !== GGUF_TYPES.string) throw new Error('it has a value of an unknown type');
    else for (let left = count; left > 0; left--) take(u64());
  }

  if (text(4) !== 'GGUF' || ![2, 3].includes(u32())) throw new Error('it is no GGUF file');
  const [tensorCount, entryCount] = [u64(), u64()];
  const header: GgufHeader = { metadata: new Map(), tensors: [] };
  for (let entry = 0; entry < entryCount; entry++) {
    const [key, type] = [text(), u32()];
    if (type === GGUF_TYPES.string) header.metadata.set(key, text());
    else if (type === GGUF_TYPES.u32 || type === GGUF_TYPES.i32) header.metadata.set(key, u32());
    else if (type === GGUF_TYPES.u16) header.metadata.set(key, view.getUint16(take(2), true));
    else if (type === GGUF_TYPES.array) skip(u32(), u64());
    else skip(type, 1);
  }
  while (header.tensors.length < tensorCount) {
    const name = text();
    const shape = Array.from({ length: Math.min(u32(), 4) }, u64);
    const type = u32();
    header.tensors.push({ name, shape, type: TENSOR_TYPES[type] ?? `#${type}` });
    // Where its data lies.
    take(8);
  }
  return header;
}
