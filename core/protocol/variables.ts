import * as z from 'zod';

export const variablesSchema = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable'),
  z.string().max(4096),
);
export type Variables = z.infer<typeof variablesSchema>;

export function sameVariables(a: Variables, b: Variables): boolean {
  return Object.keys({ ...a, ...b }).every((name) => a[name] === b[name]);
}
