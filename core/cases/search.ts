import { splitList } from './case.ts';

const NUMBER = /-?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?/.source;
const NUMERIC_TERM = new RegExp(`^(\\w*)=(${NUMBER})$`, 'i');

/** Tells whether a case's name fits every term that someone typed, such as `type_a=q4 n=1`. */
export function caseMatcher(typed: string): (name: string) => boolean {
  const tests = splitList(typed.replace(/\s*=\s*/g, '='))
    .flatMap((field) => field.split(/\s+/))
    .map(termMatcher);
  return (name) => tests.every((test) => test(name));
}

/**
 * A number is compared by value: `eps=0` finds `eps=0.000000` and not `eps=0.000001`, and `n=1`
 * finds neither `n=16` nor `min=1`. Other text is found anywhere, as it is being typed.
 */
function termMatcher(term: string): (name: string) => boolean {
  const start = /^\w+=/.test(term) ? '(?<!\\w)' : '';
  const [, key, number] = NUMERIC_TERM.exec(term) ?? [];
  if (number === undefined) {
    const pattern = new RegExp(start + term.replace(/\W/g, '\\$&'), 'i');
    return (name) => pattern.test(name);
  }
  const values = new RegExp(`${start}${key}=(${NUMBER})`, 'gi');
  return (name) =>
    name.match(values)?.some((found) => Number(found.split('=')[1]) === Number(number)) ?? false;
}
