import * as z from 'zod';

/** Where an option can be given: in the config, the API, a pull request's comment or a command. */
export const PLACES = [
  'vklab.yml',
  'api',
  '/vklab',
  'run',
  'bisect',
  'ops',
  'fuzz',
  'compare',
] as const;
export type OptionPlace = (typeof PLACES)[number];

/** How people write a kind of value. Both readers give the form that the API takes. */
export interface OptionSyntax<Value = unknown> {
  /** What stands for the value in `--help`. A flag without one is a switch. */
  placeholder?: string;
  /** Reads it from YAML, where every scalar is text. */
  yaml: z.ZodType;
  /** Reads it from a flag, after the value of the same flag earlier. By default as from YAML. */
  flag?(text: string, earlier: Value | undefined): unknown;
}

interface Declaration {
  /** Its key in `vklab.yml`, and its flag unless `flag` gives that. */
  name: string;
  /** Its limits and its default. */
  schema: z.ZodType;
  /** How a more specific value joins a more general one. By default it replaces it. */
  combine?: 'append' | 'merge';
}

/** One thing that a user can set. */
export interface Option extends Declaration {
  /** Such as `-j, --jobs`. */
  flag?: string;
  help: string;
  syntax: OptionSyntax;
  places: readonly OptionPlace[];
  /** Its heading in `--help`. A flag under a heading is refused when no chosen suite takes it. */
  heading?: string;
  /** The section of `vklab.yml` that supplies it when the suite's own does not. */
  inheritsFrom?: string;
  /** In the API it stands under the suite's name, as in `options.model.tolerance`. */
  isNestedInApi?: boolean;
}

/** Options that are one map in YAML and in the API, and a flag each. */
export interface OptionGroup extends Declaration {
  members: Record<string, Option>;
}

/** Options by their field in the API, in a stored config and in a job's policy. */
export type OptionTable = Record<string, Option | OptionGroup>;

/** The values of a table's options. Those that were not given are absent. */
export type OptionValues = Record<string, unknown>;

export const isGroup = (entry: Option | OptionGroup): entry is OptionGroup => 'members' in entry;

export function membersOf(entry: Option | OptionGroup): Option[] {
  return isGroup(entry) ? Object.values(entry.members) : [entry];
}

/** The part of a table that can be given in this place. */
export function optionsIn(place: OptionPlace, table: OptionTable): OptionTable {
  const isHere = ({ places }: Option): boolean => places.includes(place);
  return Object.fromEntries(
    Object.entries(table).filter(([, entry]) => membersOf(entry).some(isHere)),
  );
}

type Shape<Table extends OptionTable> = { [Field in keyof Table]: Table[Field]['schema'] };

/** The fields of a policy that these options fill, with their defaults. */
export function shapeOf<Table extends OptionTable>(table: Table): Shape<Table> {
  const fields = Object.entries(table).map(([field, { schema }]) => [field, schema]);
  return Object.fromEntries(fields);
}

/** Checks a value that was given. It fills in no default, which would hide a more general value. */
export function limitsOf(entry: Option | OptionGroup): z.ZodType {
  if (isGroup(entry) && entry.combine === 'merge') return settingsSchemaOf(entry.members);
  let { schema } = entry;
  while (isWrapper(schema)) schema = schema.unwrap() as z.ZodType;
  return schema;
}

function isWrapper(schema: z.ZodType): schema is z.ZodDefault | z.ZodNullable | z.ZodOptional {
  return ['default', 'nullable', 'optional'].includes(schema.type);
}

type StoredValue = z.ZodOptional<z.ZodType<z.core.util.JSONType>>;

export function settingsSchemaOf(table: OptionTable): z.ZodObject<Record<string, StoredValue>> {
  const fields = Object.entries(table).map(([field, entry]) => [field, limitsOf(entry).optional()]);
  return z.object(Object.fromEntries(fields));
}

/** As a person would type it, or undefined if it has none that is worth showing. */
export function defaultOf({ schema }: Option): string | undefined {
  const values = [schema.safeParse(undefined).data ?? []].flat();
  if (values.some((value) => typeof value === 'object')) return undefined;
  return values.join() || undefined;
}

/** The value that counts, out of those given from the most general place to the most specific. */
export function prevailing({ combine }: Option | OptionGroup, values: unknown[]): unknown {
  const given = values.filter((value) => value !== undefined);
  if (given.length === 0) return undefined;
  if (combine === 'append') return given.flat();
  return combine === 'merge' ? Object.assign({}, ...given) : given.at(-1);
}
