import * as z from 'zod';
import { type MemberShape, memberNamed, SUBGROUP_OPERATIONS } from './vulkan-structures.ts';

export type ProfileValue = boolean | number | number[];

/** A value by the name that a twin knows it by. */
export type ProfileEntry = [name: string, value: ProfileValue];

const AN_OBJECT = { error: 'must be an object' };
const A_NAME = { error: 'must be a name' };
const NAMES = { error: 'must be a list of names' };
const WORD = /^\w{1,256}$/;

/** Not `z.int()`, as drivers report "no limit" with numbers past 2^53. Some tools quote those. */
function wholeNumber(error: string): z.ZodType<number> {
  const unquoted = (value: unknown): unknown =>
    typeof value === 'string' && /^\s*(\d+|0x[\da-f]+)\s*$/i.test(value) ? Number(value) : value;
  const isWhole = (value: number): boolean => Number.isInteger(value) && value >= 0;
  return z.preprocess(unquoted, z.number({ error }).refine(isWhole, { error }));
}

const amount = wholeNumber('must be a whole number, 0 or more');

/** An operation that came from an extension has been spelt with several suffixes. */
function bitOf(operation: string): number {
  const plain = (name: string): string => name.replace(/_(KHR|EXT|NV)$/, '');
  return SUBGROUP_OPERATIONS.map(plain).indexOf(plain(operation.trim().toUpperCase()));
}

const operation = z
  .string(A_NAME)
  .transform(bitOf)
  .refine((bit) => bit >= 0, `must be a name such as ${SUBGROUP_OPERATIONS[0]}`);

const flag = z.literal([true, false, 1, 0], { error: 'must be true or false' }).transform(Boolean);

const SHAPES: Record<MemberShape, z.ZodType<ProfileValue>> = {
  flag,
  number: amount,
  alignment: amount.refine(
    (value) => value < 2 ** 32 && Number.isInteger(Math.log2(value)),
    'must be a power of two',
  ),
  triple: z.array(amount, { error: 'must be three numbers' }).length(3, 'must be three numbers'),
  operations: z
    .array(operation, NAMES)
    .transform((bits) => bits.reduce((mask, bit) => mask | (1 << bit), 0)),
};

/** They say which GPU it is, and limit nothing. Only the vendor changes what ggml does. */
const IDENTITY = /^(api|driver)Version$|(?<!^vendor)ID$|^device(LUIDValid|NodeMask)$/;

/** What the layer doesn't handle is kept if it can be, so that reports list it and a typo shows. */
function otherEntries(name: string, value: unknown): ProfileEntry[] {
  if (!WORD.test(name) || IDENTITY.test(name)) return [];
  const kept = z.union([z.boolean(), amount, SHAPES.triple]).safeParse(value).data;
  return kept === undefined ? [] : [[name, kept]];
}

/** Real profiles hold hundreds of members, of which only the known ones can be checked. */
function entriesOf(
  structure: object,
  context: z.RefinementCtx,
  path: string[] = [],
): ProfileEntry[] {
  return Object.entries(structure).flatMap(([name, value]): ProfileEntry[] => {
    if (name === 'limits' && path.length === 0) {
      const limits = checked(z.record(z.string(), z.unknown(), AN_OBJECT), value, [name], context);
      return entriesOf(limits ?? {}, context, [name]);
    }
    const member = memberNamed(name);
    if (!member) return otherEntries(name, value);
    const read = checked(SHAPES[member.shape], value, [...path, name], context);
    return read === undefined ? [] : [[member.name, read]];
  });
}

function checked<T>(
  schema: z.ZodType<T>,
  value: unknown,
  path: string[],
  context: z.RefinementCtx,
): T | undefined {
  const { data, error } = schema.safeParse(value);
  for (const { message, path: rest } of error?.issues ?? []) {
    context.addIssue({ code: 'custom', message, path: [...path, ...rest] });
  }
  return data;
}

const structure = z
  .record(z.string(), z.unknown(), AN_OBJECT)
  .transform((members, context) => entriesOf(members, context));

const structures = z
  .record(z.string(), structure, AN_OBJECT)
  .transform((all) => Object.values(all).flat())
  .default([]);

const extension = z.string(A_NAME).regex(/^VK_\w{1,250}$/, 'is not the name of an extension');

const names = z.array(z.string(A_NAME), NAMES);

const blockSchema = z.strictObject(
  {
    extensions: z.record(extension, amount, AN_OBJECT).default({}),
    features: structures,
    properties: structures,
    formats: z.unknown().optional(),
    queueFamiliesProperties: z.unknown().optional(),
    videoProfiles: z.unknown().optional(),
  },
  AN_OBJECT,
);
export type CapabilityBlock = z.infer<typeof blockSchema>;

const profileSchema = z.object(
  {
    label: z.string({ error: 'must be text' }).optional(),
    /** A list within the list is a choice. */
    capabilities: z.array(z.union([z.string(), names], A_NAME), NAMES),
    /** Those that it builds on. */
    profiles: names.default([]),
  },
  AN_OBJECT,
);

const heap = z.strictObject({ bytes: amount, deviceLocal: flag }, AN_OBJECT);

/** What the format has no place for. */
const additionsSchema = z.strictObject(
  {
    heaps: z.array(heap, { error: 'must be a list' }).max(16, 'has over 16 heaps').default([]),
    lacks: z.array(extension, NAMES).default([]),
    /** For people: where each block of capabilities, `heaps` and `lacks` came from. */
    sources: z.record(z.string(), z.string({ error: 'must be text' }), AN_OBJECT).optional(),
  },
  AN_OBJECT,
);

/** A file in the Vulkan Profiles format. */
export const profileFileSchema = z.object(
  {
    capabilities: z.record(z.string(), blockSchema, AN_OBJECT),
    profiles: z.record(z.string(), profileSchema, AN_OBJECT),
    vklab: additionsSchema.prefault({}),
  },
  AN_OBJECT,
);
export type ProfileFile = z.infer<typeof profileFileSchema>;
