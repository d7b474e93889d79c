import fc from 'fast-check';
import { InputError } from '../../core/errors.ts';
import { LineSplitter } from '../../core/line-splitter.ts';

/** `DAMAGE_RUNS=20000 npm test -- damage` searches for longer. */
export const SEEDED = { seed: 1, numRuns: Number(process.env.DAMAGE_RUNS ?? 100) };

/** What parsers give a meaning to, and what JavaScript does. */
const TROUBLE = [
  ...'\0\t\r\n "\'`\\/,:=|-*&!#?()[]{}<>%',
  ...['\x1b[', '\uFEFF', '\uFFFD', '\u2028', '\ud800', 'İ', '😀', '<<: ', '\n  - '],
  ...['-1', '1e999', '9'.repeat(25), 'nan', 'null', '__proto__', 'constructor', 'x'.repeat(300)],
];

const scrap = fc.oneof(fc.constantFrom(...TROUBLE), fc.string({ unit: 'binary', maxLength: 4 }));

export const randomText = fc.array(scrap, { maxLength: 30 }).map((scraps) => scraps.join(''));

const placeIn = ({ length }: { length: number }) => fc.noBias(fc.nat(length));

export const cut = (text: string) => placeIn(text).map((end) => text.slice(0, end));

/** The start of one text, and the end of another. */
function mixed(texts: string[]) {
  const text = fc.constantFrom(...texts);
  const end = text.chain((whole) => placeIn(whole).map((start) => whole.slice(start)));
  return fc.tuple(text.chain(cut), end).map((parts) => parts.join(''));
}

/** With a few stretches replaced. */
export function garbled(text: string) {
  const edits = fc.array(fc.tuple(placeIn(text), fc.nat(8), scrap), { minLength: 1, maxLength: 4 });
  return edits.map((all) =>
    all.reduce(
      (rest, [at, length, put]) => rest.slice(0, at) + put + rest.slice(at + length),
      text,
    ),
  );
}

/** Any of the above. */
export function damaged(texts: string[]) {
  const text = fc.constantFrom(...texts);
  const mostly = { arbitrary: text.chain(garbled), weight: 4 };
  return fc.oneof(mostly, text.chain(cut), mixed(texts), randomText);
}

/** The whole text, as a pipe might hand it over. */
export function inPieces(text: string) {
  return fc.array(placeIn(text), { maxLength: 50, size: 'max' }).map((places) => {
    const starts = [0, ...places.toSorted((a, b) => a - b)];
    return starts.map((start, index) => text.slice(start, starts[index + 1]));
  });
}

/** With lines of noise between its own. */
export function withNoise(text: string, noise = randomText) {
  const lines = text.split('\n');
  return fc.array(fc.tuple(placeIn(lines), noise), { minLength: 1 }).map((insertions) => {
    const all = insertions.reduce((rest, [at, line]) => rest.toSpliced(at, 0, line), lines);
    return all.join('\n');
  });
}

export function linesOf(...pieces: string[]) {
  const lines: string[] = [];
  const splitter = new LineSplitter((line) => lines.push(line));
  for (const piece of pieces) splitter.push(piece);
  splitter.end();
  return lines;
}

/** Null where it throws its own clear error. Any other fails the test. */
export function unlessRefused<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError && !error.message.includes('[object ')) return null;
    throw error;
  }
}

export function forAll<Value>(values: fc.Arbitrary<Value>, check: (value: Value) => void) {
  // fast-check would take a matcher's `false` for a failure.
  const property = fc.property(values, (value) => void check(value));
  fc.assert(property, SEEDED);
}
