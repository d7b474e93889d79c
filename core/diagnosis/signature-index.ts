import type { LogSignature } from './rule.ts';

const CUE_LENGTH = 4;
const TOKEN = /\\.|\[(?:\\.|[^\]])*\]|\{[\d,]+\}|./g;
const PLAIN_TOKEN = /^(\\\W|[^\\.^$|()[{?*+])$/;
const QUANTIFIER = /^[?*+{]/;

interface Entry {
  signature: LogSignature;
  pattern: RegExp;
  /** The line on which the pattern was last tried. */
  triedOn: number;
}

/**
 * Finds a line's signatures in one pass over it, however many there are. Each pattern is indexed by
 * a piece of text that it can't match without, and is tried only where that text occurs.
 */
export class SignatureIndex {
  readonly #entries = new Array<Entry[] | undefined>(2 ** 16).fill(undefined);
  #lines = 0;

  constructor(signatures: Iterable<LogSignature>) {
    for (const signature of signatures) {
      for (const pattern of signature.patterns) {
        const hash = [...cueOf(pattern)].reduce((sum, char) => roll(sum, char.charCodeAt(0)), 0);
        this.#entries[hash] = [...(this.#entries[hash] ?? []), { signature, pattern, triedOn: 0 }];
      }
    }
  }

  match(line: string): LogSignature[] {
    this.#lines += 1;
    const found: LogSignature[] = [];
    let hash = 0;
    for (let position = 0; position < line.length; position += 1) {
      hash = roll(hash, line.charCodeAt(position));
      const entries = this.#entries[hash];
      if (entries) this.#try(entries, line, found);
    }
    return found;
  }

  #try(entries: Entry[], line: string, found: LogSignature[]): void {
    for (const entry of entries) {
      if (entry.triedOn === this.#lines) continue;
      entry.triedOn = this.#lines;
      if (!found.includes(entry.signature) && shows(line, entry)) found.push(entry.signature);
    }
  }
}

/** A hash of the last four characters, in either letter case: each step shifts one out. */
function roll(hash: number, code: number): number {
  return ((hash << 4) ^ (code | 0x20)) & 0xffff;
}

function shows(line: string, { signature, pattern }: Entry): boolean {
  const match = pattern.exec(line);
  if (!match || signature.within?.test(line) === false || signature.except?.test(line))
    return false;
  return signature.holds?.(...match.slice(1).map(Number)) ?? true;
}

/** The middle of the longest plain text that every match holds. */
function cueOf(pattern: RegExp): string {
  const tokens = outsideGroups(pattern.source.match(TOKEN) ?? []);
  const characters = tokens.map((token, position) => {
    const repeats = QUANTIFIER.test(tokens[position + 1] ?? '');
    return PLAIN_TOKEN.test(token) && !repeats ? token.slice(-1) : '\n';
  });
  const runs = characters.join('').split('\n');
  const [longest = ''] = runs.sort((a, b) => b.length - a.length);
  if (longest.length < CUE_LENGTH || tokens.includes('|')) {
    throw new Error(`${pattern} needs ${CUE_LENGTH} plain characters that every match holds`);
  }
  const start = Math.floor((longest.length - CUE_LENGTH) / 2);
  return longest.slice(start, start + CUE_LENGTH);
}

/** Leaves of each group only its closing parenthesis. */
function outsideGroups(tokens: string[]): string[] {
  let depth = 0;
  return tokens.filter((token) => {
    if (token === '(') depth += 1;
    if (token === ')') depth -= 1;
    return depth === 0;
  });
}
