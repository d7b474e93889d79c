import { splitList } from '../cases/case.ts';
import { InputError } from '../errors.ts';
import type { Dice } from './dice.ts';
import { blockOf } from './tensor-types.ts';
import { VALUES, type ValueRange } from './values.ts';

/** One named part of a case. Its value is kept as the text that the case's name has. */
export interface Parameter<Value> {
  /** The simplest value, which a name leaves out. */
  initial: string;
  /** `block` is the longest block of the types that are drawn so far. */
  draw(dice: Dice, block: number): string;
  /** Throws an InputError that says what it takes. */
  parse(text: string): Value;
  /** Boldest first. */
  simpler(text: string): string[];
  /** It is drawn again when the graph is too large. */
  isSize?: boolean;
  /** It keeps the value that a name gives it. */
  isFixed?: boolean;
  /** The value as a condition of a failure, where `key is value` is not clear. */
  describe?(key: string, text: string): string[];
}

export function refuse(expected: string): never {
  throw new InputError(`it must be ${expected}`);
}

/** An entry that is listed twice is drawn twice as often. */
export function choice<const Value extends string>(...values: Value[]): Parameter<Value> {
  const [initial = ''] = values;
  const distinct = [...new Set(values)];
  return {
    initial,
    draw: (dice) => dice.pick(values),
    parse: (text) =>
      distinct.find((value) => value === text) ?? refuse(`one of ${distinct.join(', ')}`),
    simpler: (text) => distinct.slice(0, Math.min(distinct.indexOf(text as Value), 3)),
  };
}

function mapped<From, To>(parameter: Parameter<From>, map: (value: From) => To): Parameter<To> {
  return { ...parameter, parse: (text) => map(parameter.parse(text)) };
}

/** It is drawn only for this share of the cases. */
export function rarely<Value>(share: number, parameter: Parameter<Value>): Parameter<Value> {
  const { draw, initial } = parameter;
  return {
    ...parameter,
    draw: (dice, block) => (dice.chance(share) ? draw(dice, block) : initial),
  };
}

/** One of a table's keys, which stands for its entry. */
export function entry<Value>(table: Record<string, Value>): Parameter<Value> {
  return mapped(choice(...Object.keys(table)), (key) => table[key] as Value);
}

export function flag(share = 0.5): Parameter<boolean> {
  return rarely(share, { ...entry({ 0: false, 1: true }), draw: () => '1' });
}

/** One of these is drawn, and a user can give any other. */
export function real(...values: number[]): Parameter<number> {
  const parse = (text: string): number =>
    /^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text) ? Number(text) : refuse('a number');
  return { ...choice(...values.map(String)), parse };
}

function smallerNumbers(value: number, initial: number): number[] {
  const distance = Math.abs(value - initial);
  const sign = Math.sign(value - initial);
  const powers = [2, 8, 32, 256].map((power) => sign * power);
  const nearer = [2, 4, 16, 128, distance].map(
    (part) => value - sign * Math.floor(distance / part),
  );
  const edge = sign * 2 ** Math.floor(Math.log2(Math.abs(value) - 1 || 1));
  const isBetween = (it: number): boolean => sign * (it - initial) > 0 && sign * (value - it) > 0;
  const between = [...powers, edge, edge + sign, ...nearer].filter(isBetween);
  return distance > 0 ? [initial, ...new Set(between.sort((a, b) => sign * (a - b)))] : [];
}

export function integer(initial: number, min: number, draw: Parameter<number>['draw']) {
  return {
    initial: String(initial),
    draw,
    parse: (text) =>
      /^-?\d{1,10}$/.test(text) && Number(text) >= min && Number(text) < 2 ** 31
        ? Number(text)
        : refuse(`a whole number from ${min} to ${2 ** 31 - 1}`),
    simpler: (text) => smallerNumbers(Number(text), initial).map(String),
  } satisfies Parameter<number>;
}

/** One of these whole numbers, of which the first is the least. */
export function count(...values: [number, ...number[]]): Parameter<number> {
  return integer(values[0], Math.min(values[0], 1), (dice) => String(dice.pick(values)));
}

export function size(max: number, min = 1): Parameter<number> {
  return { ...integer(min, min, (dice) => String(min - 1 + dice.size(max))), isSize: true };
}

/** Up to this far on either side of zero. */
export function shift(max: number): Parameter<number> {
  return integer(0, -(2 ** 31) + 1, (dice) => String(dice.pick([0, 1, -1]) * dice.size(max)));
}

const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

/** A size that is whole blocks of the case's types. */
export function rowSize(max: number): Parameter<number> {
  return { ...size(max), draw: (dice, block) => String(roundUp(dice.size(max), block)) };
}

export const listText = (items: (string | number)[]): string => `[${items.join(',')}]`;

export function itemsOf(text: string): string[] {
  return /^\[.*\]$/.test(text) ? splitList(text.slice(1, -1)) : refuse('a list, as in [2,3]');
}

export type Quad = [number, number, number, number];

/** A number for each of up to four axes. Those at the end that are at their default are left out. */
export function perAxis(item: Parameter<number>, axes = 4): Parameter<Quad> {
  const textOf = (items: string[]): string =>
    listText(items.slice(0, items.findLastIndex((it) => it !== item.initial) + 1 || 1));
  return {
    ...item,
    initial: textOf([item.initial]),
    draw: (dice) => textOf(Array.from({ length: axes }, () => item.draw(dice, 1))),
    parse(text) {
      const items = itemsOf(text);
      if (items.length > 4 || items.slice(axes).some((it) => it !== item.initial))
        refuse(`a list of at most ${axes} numbers`);
      return [0, 1, 2, 3].map((axis) => item.parse(items[axis] ?? item.initial)) as Quad;
    },
    simpler: (text) =>
      itemsOf(text).flatMap((own, axis, items) =>
        item.simpler(own).map((other) => textOf(items.with(axis, other))),
      ),
  };
}

/** Past 65,535, the least limit on workgroups, and past the 2^18 elements at which ggml folds a dispatch. */
const LONGEST_AXIS = 300_000;

/** One axis can be long, most often the rows' own, and the others are short. */
export function shape(axes = 4, longest = LONGEST_AXIS): Parameter<Quad> {
  const draw = (dice: Dice, block: number): string => {
    const long = dice.chance(0.65) ? 0 : dice.integer(0, axes - 1);
    // A graph that is too large is drawn again, so long axes need this lead.
    const length = Math.max(dice.size(longest), dice.chance(0.5) ? dice.size(longest) : 1);
    const short = (axis: number): number =>
      dice.size(dice.pick(axis < 2 && length < 1000 ? [4, 16, 130] : [1, 1, 3, 9]));
    const ne = Array.from({ length: axes }, (_, axis) =>
      roundUp(axis === long ? length : short(axis), axis === 0 ? block : 1),
    );
    return listText(ne.slice(0, ne.findLastIndex((length) => length > 1) + 1 || 1));
  };
  return { ...perAxis(size(longest), axes), draw };
}

/** How often a tensor is repeated along each axis to match another. */
export const repeats = (axes = 4): Parameter<Quad> =>
  rarely(0.6, perAxis({ ...count(1, 1, 1, 2, 3, 4), isSize: true }, axes));

/** Half of the cases have plain values. */
export function values(...names: (keyof typeof VALUES)[]): Parameter<ValueRange> {
  const all = Object.keys(VALUES).filter((name) => name !== 'masked');
  const drawn = names.length > 0 ? names : all;
  return rarely(0.6, { ...entry<ValueRange>(VALUES), draw: (dice) => dice.pick(drawn) });
}

/** The longest block of these parameters' types. */
export function longestBlock(texts: Map<string, string>): number {
  const types = [...texts].filter(([key]) => key.startsWith('type'));
  return Math.max(1, ...types.map(([, type]) => blockOf(type).elements));
}
