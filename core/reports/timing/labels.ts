import { isTypeKey, opOf, parseCase } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';

/** More values of one parameter than this are not spelt out. */
const MAX_VALUES = 4;
export const NATURALLY = new Intl.Collator('en', { numeric: true }).compare;

/** The parameters that give a case's shape. */
const SHAPE_KEY = /^([mnk]|ne|ne_\w+|\w+_ne|hs[kv]?|kv|n[bh]|n_\w+)$/;

export type Labeller = (names: [string, ...string[]]) => string;

/**
 * Names some cases of one op by their type and shape, and by whatever else tells them from the op's
 * others among `all`. Such as "`MUL_MAT` q4_K/q5_K, m=4096, n=512, k=14336".
 */
export function labeller(all: string[]): Labeller {
  const keys = new Map([...groupBy(all, opOf)].map(([op, cases]) => [op, shownKeys(cases)]));
  return (names) => {
    const op = opOf(names[0]);
    const cases = names.map((name) => parseCase(name).params);
    const parts = (keys.get(op) ?? []).flatMap((key, place) => {
      const values = [...new Set(cases.flatMap((params) => params.get(key) ?? []))];
      if (values.length === 0 || values.length > MAX_VALUES) return [];
      const speaksForItself = key === 'test' || (place === 0 && isTypeKey(key));
      return [`${speaksForItself ? '' : `${key}=`}${values.sort(NATURALLY).join('/')}`];
    });
    return `\`${op}\` ${parts.join(', ')}`.trim();
  };
}

/** Any other parameter counts only where it tells apart cases that those before it don't. */
function shownKeys(names: string[]): string[] {
  const cases = names.map((name) => parseCase(name).params);
  const keys = [...new Set(cases.flatMap((params) => [...params.keys()]))];
  const mainType = keys.find(isTypeKey);
  // In a model's row `kv` is a type.
  const isSize = (key: string): boolean => cases.some((it) => /^[\d[]/.test(it.get(key) ?? ''));
  const shown = keys.filter((key) => (SHAPE_KEY.test(key) && isSize(key)) || key === 'test');
  if (mainType) shown.unshift(mainType);
  const kindsBy = (some: string[]): number =>
    new Set(cases.map((params) => some.map((key) => params.get(key)).join('\n'))).size;
  for (const key of keys) if (kindsBy([...shown, key]) > kindsBy(shown)) shown.push(key);
  return shown;
}
