import * as z from 'zod';
import { patternSchema, selectionSchema } from '../cases/selection.ts';
import * as yaml from '../yaml/values.ts';
import { type Model, modelOf, modelSchema, modelsSchema } from './model-source.ts';
import type { Option, OptionGroup, OptionPlace } from './option.ts';
import { COUNT, SECONDS, SWITCH, textSyntax } from './syntaxes.ts';

// The options that several suites take. A suite declares the others in its own folder.

export const COMMANDS = [
  'run',
  'bisect',
  'ops',
  'fuzz',
  'compare',
] as const satisfies OptionPlace[];

/** Wherever two sides are judged. */
export const COMPARISONS = [
  'vklab.yml',
  'api',
  'run',
  'bisect',
  'compare',
] as const satisfies OptionPlace[];

const ABOVE_ZERO = 'must be a number above 0';
export const positiveSchema = z.number(ABOVE_ZERO).positive(ABOVE_ZERO);

export const selection = {
  name: 'selection',
  schema: selectionSchema.default({}),
  members: {
    ops: {
      name: 'ops',
      flag: '-o, --ops',
      help: 'only these op names, whole cases or patterns, with commas between; may be repeated',
      schema: selectionSchema.shape.ops,
      syntax: {
        placeholder: 'ops',
        yaml: yaml.opNames,
        flag: (text, earlier) => (earlier ? `${earlier},${text}` : text),
      },
      places: ['api', '/vklab', ...COMMANDS],
    },
    params: {
      name: 'params',
      flag: '-p, --params',
      help: 'only cases whose parameters match it, or hold it as it is written',
      schema: selectionSchema.shape.params,
      syntax: textSyntax('regex'),
      places: ['api', '/vklab', ...COMMANDS],
    },
  },
} satisfies OptionGroup;

export const budgetSeconds = {
  name: 'budget',
  help: 'stop running cases after this long; builds do not count',
  schema: positiveSchema.nullable().default(null),
  syntax: SECONDS,
  places: [...COMPARISONS, 'ops', 'fuzz'],
} satisfies Option;

export const hangTimeoutSeconds = {
  name: 'hang-timeout',
  help: 'the longest wait for the next result',
  // A cold pipeline has taken 30 s to compile.
  schema: positiveSchema.default(60),
  syntax: SECONDS,
  places: [...COMPARISONS, 'ops', 'fuzz'],
} satisfies Option;

export const compileTimeoutSeconds = {
  name: 'compile-timeout',
  help: 'how long the driver may compile shaders before a case counts as hung',
  schema: positiveSchema.default(300),
  syntax: SECONDS,
  places: [...COMPARISONS, 'ops', 'fuzz'],
} satisfies Option;

export const workers = {
  name: 'workers',
  flag: '-j, --jobs',
  help: "the program's worker threads (default: the cores, up to 16)",
  schema: z.int().positive().nullable().default(null),
  syntax: COUNT,
  places: ['vklab.yml', 'ops', 'fuzz', 'compare'],
} satisfies Option;

export const MAX_REPEATS = 100;

export const repeats = {
  name: 'repeats',
  help: 'run each case this often, to find a failure that comes and goes',
  schema: z.int().min(1).max(MAX_REPEATS, `must be at most ${MAX_REPEATS}`).default(1),
  syntax: COUNT,
  places: ['api', ...COMMANDS],
} satisfies Option;

export const inputSeed = {
  name: 'seed',
  help: 'make the inputs from this seed, as a report gives it for a failure',
  schema: z.int32().nonnegative().nullable().default(null),
  syntax: { placeholder: 'n', yaml: yaml.text.transform(Number), flag: Number },
  places: ['api', 'run', 'ops', 'compare'],
} satisfies Option;

const SCOPES = ['all', 'affected'] as const;

export const scope = {
  name: 'scope',
  help: '`all` cases, or only those that the change has `affected` and a sample of the others',
  schema: z.enum(SCOPES).default('all'),
  syntax: { placeholder: 'scope', yaml: yaml.word(SCOPES) },
  places: ['vklab.yml', 'api', 'run', 'compare'],
} satisfies Option;

export const testsOnly = {
  name: 'tests-only',
  help: 'the change touches only tests, so a new failing case does not block',
  schema: z.boolean().default(false),
  syntax: SWITCH,
  places: ['compare'],
} satisfies Option;

export const allowLostSupport = {
  name: 'allow-lost-support',
  help: 'a case that head no longer supports does not block',
  schema: z.boolean().default(false),
  syntax: SWITCH,
  places: ['vklab.yml', 'compare'],
} satisfies Option;

export const allowWeakenedTests = {
  name: 'allow-weakened-tests',
  help: 'cases that head removes or loosens do not block',
  schema: z.boolean().default(false),
  syntax: SWITCH,
  places: ['vklab.yml', 'compare'],
} satisfies Option;

const skipSchema = selectionSchema.extend({
  reason: z.string().min(1),
  /** The lab added it, because the cases take a machine of this class down. */
  byLab: z.boolean().optional(),
  /** The one tree whose build does that. */
  blames: z.string().optional(),
});

const skipEntry = yaml
  .section({
    ops: yaml.opNames.optional(),
    params: yaml.text.pipe(patternSchema).optional(),
    reason: yaml.text,
  })
  .refine(({ ops, params }) => ops ?? params, 'needs `ops` or `params`, or it skips every case');

export const skips = {
  name: 'skip',
  help: 'cases never to run: each entry has a `reason`, and `ops`, `params` or both',
  schema: z.array(skipSchema).default([]),
  syntax: { yaml: yaml.list(skipEntry) },
  places: ['vklab.yml'],
  combine: 'append',
} satisfies Option;

export const models = {
  name: 'models',
  flag: '--model',
  help: 'time or check a model: `PATH` or `URL#sha256=HEX`; may be repeated',
  schema: modelsSchema.default([]),
  syntax: {
    placeholder: 'gguf',
    yaml: yaml.list(yaml.text.transform(modelOf).pipe(modelSchema)),
    flag: (text, earlier: Model[] = []) => [...earlier, modelOf(text)],
  },
  places: [...COMPARISONS, '/vklab'],
  heading: 'Timing',
} satisfies Option;
