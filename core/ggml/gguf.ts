export interface GgufTensor {
  name: string;
  shape: number[];
  /** ggml's number for the type of its elements. */
  type: number;
  data: Uint8Array;
}

export type GgufValue = string | number | string[] | Int32Array | Float32Array;

const VERSION = 3;
const ALIGNMENT = 32;
export const GGUF_TYPES = { u16: 2, u32: 4, i32: 5, f32: 6, string: 8, array: 9 };

/** A GGUF file in pieces. A whole number is written as a u32, and any other as an f32. */
export function encodeGguf(
  metadata: Record<string, GgufValue>,
  tensors: GgufTensor[],
): Uint8Array[] {
  const entries = Object.entries(metadata);
  const header = [utf8('GGUF'), u32(VERSION), u64(tensors.length), u64(entries.length)];
  for (const [key, value] of entries) header.push(...text(key), ...typed(value));
  let offset = 0;
  for (const { name, shape, type, data } of tensors) {
    header.push(...text(name), u32(shape.length), ...shape.map(u64), u32(type), u64(offset));
    offset += lengthOf(padded([data]));
  }
  return [...padded(header), ...tensors.flatMap(({ data }) => padded([data]))];
}

function typed(value: GgufValue): Uint8Array[] {
  if (typeof value === 'string') return [u32(GGUF_TYPES.string), ...text(value)];
  if (typeof value === 'number') {
    return Number.isInteger(value)
      ? [u32(GGUF_TYPES.u32), u32(value)]
      : [u32(GGUF_TYPES.f32), bytesOf(Float32Array.of(value))];
  }
  const array = (type: number): Uint8Array[] => [
    u32(GGUF_TYPES.array),
    u32(type),
    u64(value.length),
  ];
  if (Array.isArray(value)) return [...array(GGUF_TYPES.string), ...value.flatMap(text)];
  return [...array(value instanceof Int32Array ? GGUF_TYPES.i32 : GGUF_TYPES.f32), bytesOf(value)];
}

export const bytesOf = ({ buffer }: ArrayBufferView): Uint8Array => new Uint8Array(buffer);

const utf8 = (value: string): Uint8Array => new TextEncoder().encode(value);
const u32 = (value: number): Uint8Array => bytesOf(Uint32Array.of(value));
const u64 = (value: number): Uint8Array => bytesOf(BigUint64Array.of(BigInt(value)));
const text = (value: string): Uint8Array[] => [u64(utf8(value).length), utf8(value)];

function lengthOf(pieces: Uint8Array[]): number {
  return pieces.reduce((sum, { length }) => sum + length, 0);
}

function padded(pieces: Uint8Array[]): Uint8Array[] {
  return [...pieces, new Uint8Array(-lengthOf(pieces) & (ALIGNMENT - 1))];
}
