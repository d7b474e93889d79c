import { isTypeKey, opOf, parseCase } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';

/** More values of one parameter than this are not spelt out. */
const MAX_VALUES = 4;
const NATURALLY = new Intl.Collator('en', { numeric: true }).compare;

/**
 * Names some cases of one op by the parameters that tell them from the op's others among `all`,
 * such as "`MUL_MAT` q4_K/q5_K, n=512".
 */
export function labeller(all: string[]): (names: [string, ...string[]]) => string {
  const keys = new Map([...groupBy(all, opOf)].map(([op, cases]) => [op, tellingKeys(cases)]));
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

/** A parameter counts only where it tells apart cases that those before it don't. */
function tellingKeys(names: string[]): string[] {
  const cases = names.map((name) => parseCase(name).params);
  const keys = [...new Set(cases.flatMap((params) => [...params.keys()]))];
  const telling: string[] = [];
  let kinds = 1;
  for (const key of keys.toSorted((a, b) => interest(b) - interest(a))) {
    const tried = [...telling, key];
    const { size } = new Set(cases.map((params) => tried.map((it) => params.get(it)).join('\n')));
    if (size > kinds || key === 'test') telling.push(key);
    kinds = size;
  }
  return telling;
}

/** People think of a kernel by its type first, and then by how many tokens it works on. */
function interest(key: string): number {
  if (isTypeKey(key)) return 2;
  return key === 'n' || key === 'nb' ? 1 : 0;
}
