import * as z from 'zod';

function values(pattern: RegExp, expected: string): z.ZodType<string[], string[]> {
  return z
    .array(z.string().regex(pattern, `must be ${expected}`))
    .min(1, 'needs a value')
    .max(8, 'has more than 8 values');
}

const tokens = values(/^[1-9]\d{0,6}$/, 'a whole number above 0');
const onOff = values(/^[01]$/, '0 or 1');

/** A prompt fills half of it, and what is generated must fit too. */
const MIN_CONTEXT = 64;

/** The values of each setting, under the name that it has in a case. */
export const AXES = {
  ngl: values(/^(all|[1-9]\d{0,2})$/, '`all` or a number of layers above 0'),
  fa: onOff,
  nkvo: onOff,
  kv: values(/^\w{1,16}$/, 'a type such as q8_0'),
  ctx: tokens.refine(
    (sizes) => !sizes.some((size) => Number(size) < MIN_CONTEXT),
    `must be at least ${MIN_CONTEXT}`,
  ),
  batch: tokens,
  ubatch: tokens,
  gpus: values(/^(one|all)$/, '`one` or `all`'),
};
export type Axis = keyof typeof AXES;
export type ModelSettings = Record<Axis, string>;

const MAX_COMBINATIONS = 256;

export const settingsMatrixSchema = z
  .object(AXES)
  .partial()
  .refine(
    (matrix) =>
      Object.values(matrix).reduce((all, some) => all * (some?.length ?? 1), 1) <= MAX_COMBINATIONS,
    `has more than ${MAX_COMBINATIONS} combinations`,
  );
export type SettingsMatrix = z.infer<typeof settingsMatrixSchema>;

export const USUAL: ModelSettings = {
  ngl: 'all',
  fa: '1',
  nkvo: '0',
  kv: 'f16',
  ctx: '256',
  batch: '512',
  ubatch: '512',
  gpus: 'one',
};

/** A micro-batch of 1 takes the shaders that generate. Other GPUs are used only when asked for. */
const OTHER: Partial<ModelSettings> = {
  ngl: '2',
  fa: '0',
  nkvo: '1',
  kv: 'q8_0',
  ctx: '1024',
  batch: '64',
  ubatch: '1',
};

/** Every combination of what the matrix lists. Each other setting is varied alone, in the first. */
export function rowsOf(matrix: SettingsMatrix): ModelSettings[] {
  let crossed = [USUAL];
  // In one order, whatever the order of the matrix's keys, which a database may change.
  for (const axis of Object.keys(AXES) as Axis[]) {
    const distinct = [...new Set(matrix[axis] ?? [USUAL[axis]])];
    crossed = crossed.flatMap((row) => distinct.map((value) => ({ ...row, [axis]: value })));
  }
  const varied = Object.entries(OTHER)
    .filter(([axis]) => !matrix[axis as Axis])
    .map(([axis, value]) => ({ ...USUAL, ...crossed[0], [axis]: value }));
  return [...crossed, ...varied];
}

/** As people write a value: in any letter case, and `on` or `true` for 1. */
export function plainValue(text: string): string {
  const value = text.trim().toLowerCase();
  if (/^(on|true|yes)$/.test(value)) return '1';
  return /^(off|false|no)$/.test(value) ? '0' : value;
}
