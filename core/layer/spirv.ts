const MAGIC = 0x0723_0203;
const HEADER_WORDS = 5;

/** `OpExtension`, `OpExecutionMode` and `OpCapability`, which ggml adds to a module as it loads it. */
const PATCHED = new Set([10, 16, 17]);

/** What the layer tells of a module, and so all that one can be known by. */
interface SpirvFingerprint {
  key: string;
  /** One more than its highest id. */
  idBound: number;
}

/** Null for bytes that are not SPIR-V. docs/internals/layer.md defines the key. */
export function fingerprintOf(bytes: Uint8Array): SpirvFingerprint | null {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const wordAt = (index: number): number => view.getUint32(4 * index, true);
  const words = Math.floor(bytes.length / 4);
  if (words < HEADER_WORDS || wordAt(0) !== MAGIC) return null;

  let [a, b] = [0x811c_9dc5, 0x9e37_79b9];
  const mix = (from: number, to: number): void => {
    for (let index = from; index < to; index++) {
      a = Math.imul(a ^ wordAt(index), 0x0100_0193);
      a ^= a >>> 15;
      b = Math.imul(b ^ wordAt(index), 0x85eb_ca6b);
      b ^= b >>> 13;
    }
  };
  mix(0, HEADER_WORDS);
  for (let start = HEADER_WORDS; start < words; ) {
    const end = start + (wordAt(start) >>> 16);
    if (end === start || end > words) break;
    if (!PATCHED.has(wordAt(start) & 0xffff)) mix(start, end);
    start = end;
  }
  const hex = (half: number): string => (half >>> 0).toString(16).padStart(8, '0');
  return { key: hex(a) + hex(b), idBound: wordAt(3) };
}
