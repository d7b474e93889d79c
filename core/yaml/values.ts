import { split } from 'shlex';
import * as z from 'zod';
import { selectionSchema } from '../cases/selection.ts';
import { closestName } from '../closest-name.ts';
import { isTimeZone } from '../time-zone.ts';

// The YAML reader hands every scalar over as text, so that `name: 3090` and `VERSION: 1.10` stay
// as they were typed. These schemas give the text its type, and `meta` tells it to json-schema.ts.

const quoted = (words: string[]): string => words.map((word) => `\`${word}\``).join(', ');

function hint(word: string, known: string[]): string {
  const closest = closestName(word.toLowerCase(), known);
  return closest ? `did you mean \`${closest}\`?` : `expected one of ${quoted(known)}`;
}

/** A map with fixed keys. One with nothing under it is empty. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const object = z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return 'must hold `key: value` lines';
      const [key = ''] = issue.keys;
      return `unknown key \`${key}\`; ${hint(key, Object.keys(shape))}`;
    },
  });
  return z.preprocess((value) => value ?? {}, object);
}

/** A map whose keys the user chooses. */
export function namedEntries<Value>(
  key: z.ZodType<string, string>,
  value: z.ZodType<Value>,
): z.ZodType<Record<string, Value>> {
  const record = z.record(key, value, {
    error: (issue) =>
      issue.code === 'invalid_key' ? issue.issues[0]?.message : 'must hold `name: value` lines',
  });
  return z.preprocess((entries) => entries ?? {}, record);
}

/** A list, where a single item needs no brackets. */
export function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(item));
}

export const scalar = z.string({
  error: ({ input }) => (input ? 'must be a single value' : 'needs a value'),
});

export const text = scalar.trim().min(1, 'needs a value').max(4096, 'is over 4096 characters long');

/** One of some words in any letter case, or another name for one. */
export function word<const Word extends string>(
  words: readonly Word[],
  aliases: Record<string, NoInfer<Word>> = {},
): z.ZodType<Word> {
  const meanings = new Map([...words.map((w) => [w, w] as const), ...Object.entries(aliases)]);
  const read = text.transform((value, context) => {
    const meaning = meanings.get(value.toLowerCase());
    if (meaning !== undefined) return meaning;
    context.addIssue(`can't be \`${value}\`; ${hint(value, [...meanings.keys()])}`);
    return z.NEVER;
  });
  return read.meta({ enum: [...meanings.keys()] });
}

/** A list of what `-o` takes. */
export const opNames = list(text)
  .transform((ops) => ops.join(','))
  .pipe(selectionSchema.shape.ops.unwrap());

export const flag = text.pipe(z.stringbool('must be `true` or `false`')).meta({ type: 'boolean' });

function positiveNumber(digits: RegExp, max: number, what: string): z.ZodType<number> {
  const message = `must be ${what} above 0 and at most ${max}`;
  return text
    .regex(digits, message)
    .transform(Number)
    .refine((value) => value > 0 && value <= max, message)
    .meta({ type: 'number', exclusiveMinimum: 0, maximum: max });
}

const WEEK_SECONDS = 7 * 24 * 3600;

export const seconds = positiveNumber(/^\d+(\.\d+)?$/, WEEK_SECONDS, 'a number of seconds');
export const fraction = positiveNumber(/^\d*\.?\d+(e-\d+)?$/i, 1, 'a number');
export const count = positiveNumber(/^\d+$/, 1024, 'a whole number');
export const percentage = text
  .regex(/^\d+(\.\d+)? ?%?$/, 'must be a number of percent')
  .transform(Number.parseFloat);
export const tokens = text.regex(/^\d{1,9}$/, 'must be a whole number').transform(Number);

/** A list, or one line to split as a shell would. */
export const commandArguments = z.preprocess((value, context) => {
  try {
    return typeof value === 'string' ? split(value) : value;
  } catch {
    context.addIssue('has a quote or a backslash that is left open');
    return z.NEVER;
  }
}, list(text));

export const timeZone = text.refine(isTimeZone, {
  error: ({ input }) => `can't be \`${input}\`; expected a time zone such as \`Europe/Sofia\``,
});

const SIZE = /^(\d+(?:\.\d+)?) ?([MGT])(?:i?B)?$/i;

/** Such as `8 GiB`. People mean the same by `8G` and `8 GB`. */
export const bytes = text.regex(SIZE, 'must be a size such as `8 GiB`').transform((size) => {
  const [, amount, unit = ''] = SIZE.exec(size) ?? [];
  return Math.round(Number(amount) * 1024 ** (2 + 'MGT'.indexOf(unit.toUpperCase())));
});

/** Hands what was read to the policy's own schema, which knows the limits. */
export function within<Value>(
  read: z.ZodType,
  limits: z.ZodType<Value>,
): z.ZodOptional<z.ZodType<Value>> {
  return read.pipe(limits).optional();
}
