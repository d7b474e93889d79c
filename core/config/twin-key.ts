import * as z from 'zod';
import { SHIPPED_NAMES } from '../twins/shipped.ts';
import { text, word } from '../yaml/values.ts';

const FILE = /\/|\.(json|txt)$/i;
const shipped = word(SHIPPED_NAMES);

/** A shipped twin's name, or a file's path from the root of the repository. */
export const twin = text.transform((value, context) => {
  if (FILE.test(value)) return value.replace(/^\.?\//, '');
  const { data, error } = shipped.safeParse(value);
  for (const { message } of error?.issues ?? []) context.addIssue(message);
  return data ?? z.NEVER;
});
