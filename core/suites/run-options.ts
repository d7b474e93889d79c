import * as z from 'zod';
import type { Suite } from '../engine/suite.ts';
import { InputError } from '../errors.ts';
import { chosenTwinSchema } from '../layer/twin.ts';
import { flagValue, longFlagOf, readFlags } from '../options/flags.ts';
import {
  isGroup,
  membersOf,
  type Option,
  type OptionGroup,
  type OptionPlace,
  type OptionTable,
  type OptionValues,
  optionsIn,
  settingsSchemaOf,
  shapeOf,
} from '../options/option.ts';
import { COMMANDS, selection } from '../options/shared.ts';
import { namesSyntax, textSyntax } from '../options/syntaxes.ts';
import { listed } from '../text-format.ts';
import * as yaml from '../yaml/values.ts';
import { namesOfSuitesThat, SUITE_NAMES, SUITES, type SuiteName } from './registry.ts';
import { suiteNameSchema } from './schemas.ts';

/** The options of a run that are no one suite's. */
export const RUN_OPTIONS = {
  suites: {
    name: 'suite',
    help: `${listed(SUITE_NAMES, 'or')}, in place of each target's own`,
    schema: z.array(suiteNameSchema).min(1).optional(),
    syntax: namesSyntax(yaml.word(SUITE_NAMES)),
    places: ['api', 'run', 'bisect'],
  },
  targets: {
    name: 'target',
    help: 'only these targets of vklab.yml, separated by commas',
    schema: z.array(z.string()).optional(),
    syntax: namesSyntax(yaml.text),
    places: ['api', '/vklab', 'run', 'bisect'],
  },
  device: {
    name: 'device',
    help: 'the device to use',
    schema: z.string().max(256).optional(),
    syntax: textSyntax('name'),
    places: ['api', ...COMMANDS],
  },
  twin: {
    name: 'twin',
    help: "impose another GPU's limits on it",
    schema: chosenTwinSchema.optional(),
    // The command line adds the reader, since a twin may be a file.
    syntax: { placeholder: 'name|file', yaml: yaml.text },
    places: ['api', ...COMMANDS],
  },
  selection,
} satisfies OptionTable;

const isNested = (entry: Option | OptionGroup): boolean =>
  !isGroup(entry) && entry.isNestedInApi === true;

/** A suite's options that stand at the top of a run's `options`, or else under the suite's name. */
function partOf({ options }: Suite, nested: boolean): OptionTable {
  const entries = Object.entries(options).filter(([, entry]) => isNested(entry) === nested);
  return Object.fromEntries(entries);
}

function fieldsOf(suite: Suite): z.ZodRawShape {
  const schemaOf = (nested: boolean): z.ZodObject =>
    settingsSchemaOf(optionsIn('api', partOf(suite, nested)));
  const hasNested = Object.values(suite.options).some(isNested);
  return {
    ...schemaOf(false).shape,
    ...(hasNested && { [suite.name]: schemaOf(true).optional() }),
  };
}

const suiteFields: object = Object.assign({}, ...SUITES.map(fieldsOf));

/** Choices for one run, which override `vklab.yml`. */
export const runOptionsSchema = z.object({ ...suiteFields, ...shapeOf(RUN_OPTIONS) });
export type RunOptions = z.infer<typeof runOptionsSchema> & OptionValues;

/** What a run's options set for one suite. */
export function askedOf(suite: Suite, options: RunOptions): OptionValues {
  const top = Object.keys(partOf(suite, false)).map((field) => [field, options[field]]);
  return Object.assign(Object.fromEntries(top), options[suite.name]);
}

/** The `options` of a run that a command's flags make. */
export function readRunOptions(place: OptionPlace, flags: object): RunOptions {
  const ofSuites = SUITES.map((suite) => {
    const nested = readFlags(place, partOf(suite, true), flags);
    const hasNested = Object.keys(nested).length > 0;
    return {
      ...readFlags(place, partOf(suite, false), flags),
      ...(hasNested && { [suite.name]: nested }),
    };
  });
  return Object.assign({ selection: {} }, ...ofSuites, readFlags(place, RUN_OPTIONS, flags));
}

/** The suite that `--model` means when none is named. */
export function suiteImpliedBy({ models }: RunOptions): SuiteName | undefined {
  return models ? namesOfSuitesThat(({ options }) => 'models' in options)[0] : undefined;
}

/** A flag that silently did nothing could leave a slowdown unblocked. */
export function refuseUnusedFlags(flags: object, chosen: string[] | undefined): void {
  const mayRun = ({ name, runsOnlyWhenNamed }: Suite): boolean =>
    chosen?.includes(name) ?? !runsOnlyWhenNamed;
  const flagsOf = ({ options }: Suite): string[] =>
    Object.values(options)
      .flatMap(membersOf)
      .filter((option) => option.heading && flagValue(option, flags) !== undefined)
      .map(longFlagOf);
  const used = SUITES.filter(mayRun).flatMap(flagsOf);
  const unused = SUITES.flatMap(flagsOf).find((flag) => !used.includes(flag));
  if (!unused) return;
  const takers = namesOfSuitesThat((suite) => flagsOf(suite).includes(unused));
  throw new InputError(`${unused} and the like need --suite ${listed(takers, 'or')}.`);
}
