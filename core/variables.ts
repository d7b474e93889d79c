import * as z from 'zod';
import { InputError } from './errors.ts';

/** Reads settings from the environment, where blank is unset. An error never holds a value. */
export function readVariables<Settings>(
  schema: z.ZodType<Settings>,
  env: Record<string, string | undefined>,
): Settings {
  const given = Object.entries(env).map(([name, value]) => [name, value?.trim() || undefined]);
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  if (!error) return data;
  const faults = error.issues.map(({ path, message }) => `${path.join('.')} ${message}.`);
  throw new InputError([...new Set(faults)].join(' '));
}

export const variablesSchema = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable'),
  z.string().max(4096),
);
export type Variables = z.infer<typeof variablesSchema>;

export function sameVariables(a: Variables, b: Variables): boolean {
  return Object.keys({ ...a, ...b }).every((name) => a[name] === b[name]);
}
