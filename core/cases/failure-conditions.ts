import { parseCase } from './case.ts';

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

/** Picks, greedily, the few conditions on parameters that rule out most of the other cases. */
export function distinguish(chosen: string[], others: string[]): Distinction {
  const inside = chosen.map((name) => parseCase(name).params);
  const candidates = [...(inside[0]?.keys() ?? [])].flatMap((key) => conditionsOn(key, inside));
  let outside = others.map((name) => parseCase(name).params);
  const picked = new Set<Condition>();
  while (outside.length > 0 && picked.size < MAX_CONDITIONS) {
    const [best] = candidates
      .map((condition) => ({ condition, left: outside.filter(condition.holds) }))
      .sort((a, b) => a.left.length - b.left.length || a.condition.size - b.condition.size);
    if (!best || best.left.length === outside.length) break;
    picked.add(best.condition);
    outside = best.left;
  }
  const inOrder = candidates.filter((condition) => picked.has(condition));
  return { conditions: inOrder.map(({ words }) => words), exceptions: outside.length };
}

function conditionsOn(key: string, cases: Params[]): Condition[] {
  const values = [...new Set(cases.map((params) => params.get(key)))];
  if (!values.every((value) => value !== undefined)) return [];
  return [...oneOf(key, values), ...bounds(key, values.map(Number))];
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

function bounds(key: string, numbers: number[]): Condition[] {
  if (numbers.length < 2 || numbers.some(Number.isNaN)) return [];
  const least = numbers.reduce((a, b) => Math.min(a, b));
  const most = numbers.reduce((a, b) => Math.max(a, b));
  const numberIn = (params: Params): number => Number(params.get(key));
  return [
    { words: `\`${key}\` ≥ ${least}`, size: 1, holds: (params) => numberIn(params) >= least },
    { words: `\`${key}\` ≤ ${most}`, size: 1, holds: (params) => numberIn(params) <= most },
  ];
}
