import type { Dice } from './dice.ts';
import { type Parameter, type Quad, rarely, refuse } from './parameters.ts';
import { blockOf } from './tensor-types.ts';

/** How an input lies in a larger tensor. Lengths along a row are in blocks of its type. */
export interface View {
  /** Unused blocks after each row. */
  pad: number;
  /** Unused rows after each matrix. */
  gap: number;
  /** Unused matrices after each batch. */
  skip: number;
  /** Blocks before the first. */
  off: number;
  /** The axes, from the one whose elements are closest in memory. */
  order: Quad;
}

export const PLAIN: View = { pad: 0, gap: 0, skip: 0, off: 0, order: [0, 1, 2, 3] };

const TERMS: Record<string, (key: string, amount: string) => string> = {
  pad: (key, amount) => `the rows of ${key} are padded by ${amount}`,
  gap: (key, amount) => `the matrices of ${key} are ${amount} rows apart`,
  skip: (key, amount) => `the batches of ${key} are ${amount} matrices apart`,
  off: (key, amount) => `${key} is a view at an offset of ${amount}`,
  order: (key, amount) => `${key} is permuted, with its axes in memory as ${[...amount].join(',')}`,
};

function termsOf(text: string): [term: string, amount: string][] {
  if (text === 'plain') return [];
  return text.split('+').map((word) => {
    const [, term = '', amount = ''] = /^(pad|gap|skip|off|order)(\d{1,7})$/.exec(word) ?? [];
    const isValid = term === 'order' ? [...amount].sort().join('') === '0123' : term !== '';
    return isValid ? [term, amount] : refuse('a view, as in pad2+gap1+skip1+off4+order0213');
  });
}

const textOf = (terms: string[][]): string =>
  terms.map((term) => term.join('')).join('+') || 'plain';

function drawView(dice: Dice): string {
  // An odd offset or padding often ends at an assertion, so those that keep alignment are as likely.
  const terms = [
    dice.chance(0.4) && ['pad', dice.pick(['1', '2', '3', '4', '8', '16', '32'])],
    dice.chance(0.3) && ['gap', dice.pick(['1', '2', '8'])],
    dice.chance(0.15) && ['skip', '1'],
    dice.chance(0.35) && ['off', dice.pick(['1', '2', '4', '8', '64', '128', '256'])],
    dice.chance(0.3) && ['order', dice.pick(['0213', '0213', '0132', '0321', '1023', '2013'])],
  ];
  return textOf(terms.filter((term) => term !== false));
}

function simplerViews(text: string): string[] {
  const terms = termsOf(text);
  const without = terms.map((_, place) => terms.toSpliced(place, 1));
  // The most aligned amount that still fails says what the failure takes.
  const aligned = terms.flatMap(([term, amount], place) =>
    ['256', '8', '4', '2']
      .filter((other) => /pad|off/.test(term) && alignmentOf(other) > alignmentOf(amount))
      .map((other) => terms.with(place, [term, other])),
  );
  return [...new Set([[], ...without, ...aligned].map(textOf))].filter((other) => other !== text);
}

const alignmentOf = (amount: string): number => Number(amount) & -Number(amount);

function describeTerm(key: string, [term, amount]: [string, string]): string {
  const isLength = term === 'pad' || term === 'off';
  const unit = amount === '1' ? 'element or block' : 'elements or blocks';
  return TERMS[term]?.(key, isLength ? `${amount} ${unit}` : amount) ?? '';
}

export function view(share = 0.35): Parameter<View> {
  return rarely(share, {
    initial: 'plain',
    draw: drawView,
    parse: (text) => ({
      ...PLAIN,
      ...Object.fromEntries(
        termsOf(text).map(([term, amount]) => [
          term,
          term === 'order' ? [...amount].map(Number) : Number(amount),
        ]),
      ),
    }),
    simpler: simplerViews,
    describe: (key, text) => termsOf(text).map((term) => describeTerm(key, term)),
  });
}

/** For an op that takes only contiguous tensors, which can still start anywhere. */
export function offset(share = 0.15): Parameter<View> {
  return rarely(share, { ...view(), draw: (dice) => `off${dice.pick([1, 2, 4, 64, 256])}` });
}

/** The bytes from one block to the next along each axis. */
export function stridesOf(blocks: Quad, blockBytes: number, { pad, gap, skip, order }: View): Quad {
  const strides: Quad = [0, 0, 0, 0];
  let stride = blockBytes;
  for (const [place, axis] of order.entries()) {
    strides[axis] = stride;
    stride *= (blocks[axis] ?? 1) + ([pad, gap, skip][place] ?? 0);
  }
  return strides;
}

/** The strides, or nothing if they are those of a plain tensor. */
export function unlessDense(type: string, ne: Quad, nb: number[]): number[] | undefined {
  const { elements, bytes } = blockOf(type);
  const dense = stridesOf([ne[0] / elements, ne[1], ne[2], ne[3]], bytes, PLAIN);
  return dense.every((stride, axis) => stride === nb[axis]) ? undefined : nb;
}
