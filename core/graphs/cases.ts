import { parseCase } from '../cases/case.ts';
import { closestName } from '../closest-name.ts';
import { InputError } from '../errors.ts';
import { GraphBuilder, type GraphStep } from './builder.ts';
import { Dice } from './dice.ts';
import type { GraphGenerator } from './generator.ts';
import { rawNodeGenerator } from './generators/raw-node.ts';
import { GENERATORS } from './generators/registry.ts';
import { entry, flag, integer, longestBlock, type Parameter } from './parameters.ts';
import { fromUpstream } from './upstream-names.ts';
import { POISONS } from './values.ts';

export const GRAPH_OPS = Object.keys(GENERATORS);

/** No drawn graph has more `bytes` or `work` than this, as a `GraphBuilder` counts them. */
export interface GraphLimits {
  bytes: number;
  work: number;
}

export const SOFTWARE_LIMITS: GraphLimits = { bytes: 16 << 20, work: 2 ** 21 };
export const GPU_LIMITS: GraphLimits = { bytes: 30 << 20, work: 2 ** 24 };

/** What every case has. */
const SURROUNDINGS = {
  poison: {
    ...entry(POISONS),
    draw: (dice) => dice.pick(['nan', 'nan', 'large', 'large', 'negative']),
    describe: (_, text) => [`the memory around the tensors holds ${text} values`],
  },
  unclamped: {
    ...flag(0.5),
    describe: () => ["the driver does not clamp an access to its descriptor's range"],
  },
  seed: {
    ...integer(0, 0, (dice) => String(dice.integer(0, 999))),
    simpler: (text) => (text === '0' ? [] : ['0']),
    describe: () => [],
  },
} satisfies Record<string, Parameter<number | boolean>>;

/** A case, taken apart. `texts` has every parameter. */
interface GraphCase {
  op: string;
  generator: GraphGenerator;
  texts: Map<string, string>;
}

export interface Graph {
  steps: GraphStep[];
  seed: number;
  poison: number;
  isUnclamped: boolean;
  bytes: number;
  work: number;
}

function suggestion(name: string, known: string[]): string {
  const closest = closestName(name, known);
  return closest ? `Did you mean ${closest}?` : `There are ${known.join(', ')}.`;
}

function initialCase(op: string, given = new Map<string, string>()): GraphCase {
  const listed = Object.hasOwn(GENERATORS, op) ? GENERATORS[op] : undefined;
  const own = given.has('op') ? rawNodeGenerator(given) : listed;
  if (!own)
    throw new InputError(`No graphs are made for the op ${op}. ${suggestion(op, GRAPH_OPS)}`);
  const parameters = { ...own.parameters, ...SURROUNDINGS };
  const texts = new Map(Object.entries(parameters).map(([key, it]) => [key, it.initial]));
  return { op, generator: { ...own, parameters }, texts };
}

function caseNamed(name: string): GraphCase {
  if (!/^\w+\([^\s()]*\)$/.test(name))
    throw new InputError(`${name} is not a case. Write one as in SOFT_MAX(ne=[2048,3]).`);
  const { op, params } = parseCase(name);
  const named = initialCase(op, params);
  for (const [key, text] of fromUpstream(op, params, (own) => named.texts.has(own))) {
    if (!named.texts.has(key))
      throw new InputError(
        `${op} has no parameter ${key}. ${suggestion(key, [...named.texts.keys()])}`,
      );
    named.texts.set(key, text);
  }
  return named;
}

function parametersOf({ generator, texts }: GraphCase) {
  return Object.entries(generator.parameters).map(([key, parameter]) => ({
    key,
    parameter,
    text: texts.get(key) ?? parameter.initial,
  }));
}

function nameOf(it: GraphCase): string {
  const shown = parametersOf(it).filter(
    (own) => own.text !== own.parameter.initial || own.key === 'seed',
  );
  return `${it.op}(${shown.map(({ key, text }) => `${key}=${text}`).join(',')})`;
}

function withContext<Result>(context: () => string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${context()}: ${error.message}.`) : error;
  }
}

function build(it: GraphCase): Graph {
  const values = Object.fromEntries(
    parametersOf(it).map(({ key, parameter, text }) => [
      key,
      withContext(
        () => `${it.op} can't have ${key}=${text}`,
        () => parameter.parse(text),
      ),
    ]),
  );
  const builder = new GraphBuilder();
  withContext(
    () => `${nameOf(it)} is impossible`,
    () => it.generator.build(builder, values),
  );
  const { steps, bytes, work } = builder;
  const { seed, poison, unclamped } = values;
  return {
    steps,
    bytes,
    work,
    seed: Number(seed),
    poison: Number(poison),
    isUnclamped: !!unclamped,
  };
}

function buildIfPossible(it: GraphCase): Graph | null {
  try {
    return build(it);
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}

/** These two throw an InputError that says what is wrong with the name. */
export const graphOf = (name: string): Graph => build(caseNamed(name));

export function checkCase(name: string): string {
  const named = caseNamed(name.replaceAll(/\s/g, ''));
  build(named);
  return nameOf(named);
}

function redraw(
  it: GraphCase,
  dice: Dice,
  isWanted: (own: Parameter<unknown>, key: string) => boolean,
) {
  const texts = new Map(it.texts);
  for (const { key, parameter } of parametersOf(it)) {
    if (isWanted(parameter, key)) texts.set(key, parameter.draw(dice, longestBlock(texts)));
  }
  return { ...it, texts };
}

const MAX_DRAWS = 1000;

export function drawCase(op: string, seed: number, limits: GraphLimits): string {
  const dice = new Dice(
    seed + [...op].reduce((hash, it) => Math.imul(hash, 31) + it.charCodeAt(0), 0),
  );
  // Small graphs find most bugs, and many of them run in the time of a large one.
  let share = dice.pick([1, 1 / 4, 1 / 16, 1 / 64]);
  let drawn = redraw(initialCase(op), dice, () => true);
  for (let draws = 1; draws < MAX_DRAWS; draws++) {
    const graph = buildIfPossible(drawn);
    if (graph && graph.bytes <= limits.bytes && graph.work <= limits.work * share)
      return nameOf(drawn);
    if (draws % 10 === 0) share = Math.min(1, 2 * share);
    // Only sizes change at first, so that no type or mode is drawn less for being costly.
    drawn = redraw(drawn, dice, ({ isSize }) => isSize === true || draws % 25 === 0);
  }
  throw new InputError(`No graph of ${op} fits in ${limits.bytes} bytes.`);
}

/** A case that differs from this one in its seed and in a parameter or two. */
export function varyCase(name: string, seed: number, limits: GraphLimits): string {
  const dice = new Dice(seed);
  const named = caseNamed(name);
  const keys = parametersOf(named).flatMap(({ key, parameter }) => (parameter.isFixed ? [] : key));
  const own = build(named);
  for (let draws = 0; draws < 20; draws++) {
    const varied = ['seed', dice.pick(keys), dice.pick(keys), dice.pick(keys)];
    const drawn = redraw(named, dice, (_, key) => varied.includes(key));
    const graph = buildIfPossible(drawn);
    const fits = (key: keyof GraphLimits): boolean =>
      graph !== null && graph[key] <= Math.max(limits[key], own[key]);
    if (fits('bytes') && fits('work')) return nameOf(drawn);
  }
  return nameOf(redraw(named, dice, (_, key) => key === 'seed'));
}

/** Boldest first. Each has one parameter nearer to its default, so taking them again and again ends. */
export function simplerCases(name: string): string[] {
  const named = caseNamed(name);
  return parametersOf(named)
    .flatMap(({ key, parameter, text }) =>
      parameter.simpler(text).map((other, rank) => ({
        rank,
        simpler: { ...named, texts: new Map(named.texts).set(key, other) },
      })),
    )
    .sort((a, b) => a.rank - b.rank)
    .flatMap(({ simpler }) => (buildIfPossible(simpler) ? [nameOf(simpler)] : []));
}

const TYPE_DRAWS = 6;

/** The same case with some other types. */
export function retypedCases(name: string): string[] {
  const dice = new Dice(0);
  const named = caseNamed(name);
  const drawn = Array.from({ length: TYPE_DRAWS }, () =>
    redraw(named, dice, (_, key) => key.startsWith('type')),
  );
  return [...new Set(drawn.filter(buildIfPossible).map(nameOf))].filter((it) => it !== name);
}

/** What a failure takes, given a case that no simpler one fails like. */
export function conditionsOf(name: string): string[] {
  return parametersOf(caseNamed(name))
    .filter(({ parameter, text }) => text !== parameter.initial)
    .flatMap(
      ({ key, parameter, text }) => parameter.describe?.(key, text) ?? [`${key} is ${text}`],
    );
}
