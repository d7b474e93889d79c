import * as z from 'zod';
import { opOf, paramsOf, splitList } from './case.ts';

function isPattern(source: string): boolean {
  try {
    new RegExp(source);
    return true;
  } catch {
    return false;
  }
}

export const isCaseName = (entry: string): boolean => entry.includes('(');
const isOpName = (entry: string): boolean => /^\w+$/.test(entry);

export const patternSchema = z.string().max(4096).refine(isPattern, 'is not a regular expression');

const opsSchema = z
  .string()
  .max(100_000)
  .refine((ops) => splitList(ops).length > 0, 'names no op')
  .refine(
    (ops) => splitList(ops).every((entry) => isCaseName(entry) || isPattern(entry)),
    'must list op names, whole cases or regular expressions',
  );

/** A choice of cases, in the words of `test-backend-ops`' `-o` and `-p`. */
export const selectionSchema = z.object({
  ops: opsSchema.optional(),
  params: patternSchema.optional(),
});
export type Selection = z.infer<typeof selectionSchema>;

/** A test for one entry of `-o`: a whole case, an op's name in any letter case, or a pattern. */
export function entryMatcher(entry: string): (name: string) => boolean {
  if (isCaseName(entry)) return (name) => name === entry;
  const pattern = isOpName(entry) ? new RegExp(`^${entry}$`, 'i') : new RegExp(entry);
  return (name) => pattern.test(opOf(name));
}

export const escapePattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * A test for `-p`. People paste parameters from a report, such as `ne=[32,1,1,1]`, whose brackets a
 * regular expression takes for a set of characters. So those also match as they are written.
 */
function paramsMatcher(params: string): (name: string) => boolean {
  const withPlainLists = params.replace(/(?<!\\)\[\d+(,\d+)*\]/g, escapePattern);
  const patterns = [...new Set([params, withPlainLists])]
    .filter(isPattern)
    .map((it) => new RegExp(it));
  return (name) => {
    const own = paramsOf(name);
    return name === params || own.includes(params) || patterns.some((pattern) => pattern.test(own));
  };
}

export function selectionMatcher({ ops, params }: Selection): (name: string) => boolean {
  if (ops === undefined && params === undefined) return () => true;
  const entries = splitList(ops ?? '');
  const cases = new Set(entries.filter(isCaseName));
  const matchers = entries.filter((entry) => !isCaseName(entry)).map(entryMatcher);
  const hasParams = params === undefined ? () => true : paramsMatcher(params);
  return (name) =>
    (ops === undefined || cases.has(name) || matchers.some((matches) => matches(name))) &&
    hasParams(name);
}

/** Every case of these cases' ops. */
export function selectionOf(cases: string[]): Selection {
  return cases.length === 0 ? {} : { ops: [...new Set(cases.map(opOf))].join() };
}
