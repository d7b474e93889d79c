import { parseCase, splitList } from './case.ts';

type Params = Map<string, string>;

interface Condition {
  words: string;
  /** Shorter conditions are easier to act on. */
  size: number;
  holds: (params: Params) => boolean;
}

/** What sets some cases of an op apart from the rest. */
interface Distinction {
  /** They all hold for every chosen case, such as "`n` ≥ 9". */
  conditions: string[];
  /** How many of the other cases meet them too. */
  exceptions: number;
}

const MAX_CONDITIONS = 4;
const MAX_VALUES = 8;

/** The sizes of vectors, tiles, workgroups and quantised blocks. */
const ALIGNMENTS = [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024];

/** A parameter that stays below this is a mode or a count, whose alignment means nothing. */
const SMALLEST_SIZE = 9;

/** Picks, greedily, the few conditions on parameters that rule out most of the other cases. */
export function distinguish(chosen: string[], others: string[]): Distinction {
  const inside = chosen.map(paramsAndElements);
  const rest = others.map(paramsAndElements);
  const candidates = [...(inside[0]?.keys() ?? [])].flatMap((key) =>
    conditionsOn(key, inside, rest),
  );
  let outside = rest;
  const picked = new Set<Condition>();
  while (outside.length > 0 && picked.size < MAX_CONDITIONS) {
    const [best] = candidates
      .map((condition) => ({ condition, left: outside.filter(condition.holds) }))
      .sort((a, b) => a.left.length - b.left.length || a.condition.size - b.condition.size);
    if (!best || best.left.length === outside.length) break;
    picked.add(best.condition);
    outside = best.left;
  }
  for (const condition of picked) {
    const without = [...picked].filter((other) => other !== condition);
    const left = rest.filter((params) => without.every(({ holds }) => holds(params)));
    if (left.length === outside.length) picked.delete(condition);
  }
  const inOrder = candidates.filter((condition) => picked.has(condition));
  return { conditions: inOrder.map(({ words }) => words), exceptions: outside.length };
}

/** With `ne=[7,2]` come `ne[0]` and `ne[1]`. */
function paramsAndElements(name: string): Params {
  const params: Params = new Map();
  for (const [key, value] of parseCase(name).params) {
    params.set(key, value);
    const elements = value.startsWith('[') ? splitList(value.slice(1, -1)) : [];
    for (const [index, element] of elements.entries()) params.set(`${key}[${index}]`, element);
  }
  return params;
}

function conditionsOn(key: string, cases: Params[], others: Params[]): Condition[] {
  const values = valuesOf(key, cases);
  if (!values.every((value) => value !== undefined)) return [];
  const numbers = values.map(Number);
  const isNumeric = !numbers.some(Number.isNaN);
  const ranges = isNumeric && numbers.length > 1;
  return [
    ...(key.endsWith(']') ? [] : [present(key)]),
    ...oneOf(key, values),
    ...(ranges ? [...bounds(key, numbers), ...alignments(key, numbers)] : []),
    ...(isNumeric ? [] : otherThan(key, values, valuesOf(key, others))),
  ];
}

function valuesOf(key: string, cases: Params[]): (string | undefined)[] {
  return [...new Set(cases.map((params) => params.get(key)))];
}

function present(key: string): Condition {
  return { words: `a \`${key}\` parameter`, size: 0, holds: (params) => params.has(key) };
}

function oneOf(key: string, values: string[]): Condition[] {
  if (values.length > MAX_VALUES) return [];
  const allowed = new Set<string | undefined>(values);
  return [
    {
      words: `\`${key}\` ${values.length === 1 ? '=' : 'in'} ${values.join(', ')}`,
      size: values.length,
      holds: (params) => allowed.has(params.get(key)),
    },
  ];
}

/** Where most types fail, the few that don't say more. A list of spared shapes would say nothing. */
function otherThan(key: string, values: string[], others: (string | undefined)[]): Condition[] {
  const spared = others.filter((value) => value !== undefined && !values.includes(value));
  const areFew = spared.length > 0 && spared.length <= Math.min(values.length - 1, MAX_VALUES);
  if (!areFew || values.some((value) => value.startsWith('['))) return [];
  return [
    {
      words: `\`${key}\` other than ${spared.join(', ')}`,
      size: spared.length,
      holds: (params) => params.has(key) && !spared.includes(params.get(key)),
    },
  ];
}

function bounds(key: string, numbers: number[]): Condition[] {
  const least = numbers.reduce((a, b) => Math.min(a, b));
  const most = numbers.reduce((a, b) => Math.max(a, b));
  return [
    onNumber(key, `≥ ${least}`, (number) => number >= least),
    onNumber(key, `≤ ${most}`, (number) => number <= most),
  ];
}

function alignments(key: string, numbers: number[]): Condition[] {
  if (!numbers.every(Number.isInteger) || numbers.every((it) => it < SMALLEST_SIZE)) return [];
  const missed = ALIGNMENTS.find((step) => numbers.every((number) => number % step !== 0));
  const kept = ALIGNMENTS.findLast((step) => numbers.every((number) => number % step === 0));
  return [
    ...(missed ? [onNumber(key, `not a multiple of ${missed}`, (it) => it % missed !== 0)] : []),
    ...(kept ? [onNumber(key, `a multiple of ${kept}`, (it) => it % kept === 0)] : []),
  ];
}

function onNumber(key: string, words: string, holds: (number: number) => boolean): Condition {
  return {
    words: `\`${key}\` ${words}`,
    size: 1,
    holds: (params) => params.has(key) && holds(Number(params.get(key))),
  };
}
