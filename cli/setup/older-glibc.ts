/**
 * A newer release's libraries ask for that release's glibc, but hardly use anything new in it. With
 * that demand taken out they load into an ordinary program, which needs no other dynamic loader.
 */

const ELF64_LITTLE_ENDIAN = Buffer.from('\x7fELF\x02\x01', 'latin1');

const SECTION_TYPES = { symbols: 11, neededVersions: 0x6ffffffe, symbolVersions: 0x6fffffff };
const SYMBOL_BYTES = 24;
const ANY_VERSION = 1;

/** glibc 2.38 gave `strtol`, `sscanf` and their like these second names, which also read `0b101`. */
const C23_PREFIX = '__isoc23_';

interface Section {
  start: number;
  bytes: number;
  /** The index of the section that holds its names. */
  link: number;
  entries: number;
}

/** Edits a library in place to load on glibc 2.`minor`, and tells whether anything changed. */
export function fitToGlibc(library: Buffer, minor: number): boolean {
  if (!library.subarray(0, ELF64_LITTLE_ENDIAN.length).equals(ELF64_LITTLE_ENDIAN)) return false;
  const sections = sectionsOf(library);
  const [symbols, needs, versions] = Object.values(SECTION_TYPES).map((type) =>
    sections.find((section) => section.type === type),
  );
  const names = symbols && sections[symbols.link];
  if (!symbols || !needs || !versions || !names) return false;
  const nameAt = (field: number): string => {
    const start = names.start + library.readUInt32LE(field);
    return library.toString('latin1', start, library.indexOf(0, start));
  };

  const dropped = new Set<number>();
  for (const { file, version } of neededVersions(library, needs)) {
    if (!(Number(/^GLIBC_2\.(\d+)$/.exec(nameAt(version + 8))?.[1]) > minor)) continue;
    dropped.add(library.readUInt16LE(version + 6));
    // Every library has a version that is named like the library itself.
    library.writeUInt32LE(elfHash(nameAt(file + 4)), version);
    library.copy(library, version + 8, file + 4, file + 8);
  }

  for (let index = 0; index < symbols.bytes / SYMBOL_BYTES; index++) {
    const [symbol, version] = [symbols.start + index * SYMBOL_BYTES, versions.start + index * 2];
    if (!dropped.has(library.readUInt16LE(version))) continue;
    library.writeUInt16LE(ANY_VERSION, version);
    if (nameAt(symbol).startsWith(C23_PREFIX)) {
      library.writeUInt32LE(library.readUInt32LE(symbol) + C23_PREFIX.length, symbol);
    }
  }
  return dropped.size > 0;
}

function sectionsOf(library: Buffer): (Section & { type: number })[] {
  const long = (at: number): number => Number(library.readBigUInt64LE(at));
  return Array.from({ length: library.readUInt16LE(60) }, (_, index) => {
    const header = long(40) + index * library.readUInt16LE(58);
    return {
      type: library.readUInt32LE(header + 4),
      start: long(header + 24),
      bytes: long(header + 32),
      link: library.readUInt32LE(header + 40),
      entries: library.readUInt32LE(header + 44),
    };
  });
}

/** The offset of each `Elf64_Vernaux`, with that of the `Elf64_Verneed` that it belongs to. */
function* neededVersions(
  library: Buffer,
  { start, entries }: Section,
): Generator<{ file: number; version: number }> {
  let file = start;
  for (let filesLeft = entries; filesLeft > 0; filesLeft--) {
    let version = file + library.readUInt32LE(file + 8);
    for (let left = library.readUInt16LE(file + 2); left > 0; left--) {
      yield { file, version };
      version += library.readUInt32LE(version + 12);
    }
    file += library.readUInt32LE(file + 12);
  }
}

function elfHash(name: string): number {
  let hash = 0;
  for (const byte of Buffer.from(name, 'latin1')) {
    hash = (hash << 4) + byte;
    hash = (hash ^ ((hash >>> 24) & 0xf0)) & 0x0fffffff;
  }
  return hash;
}
