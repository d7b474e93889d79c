import { demand, type GraphBuilder, type GraphTensor, product, quadOf } from '../builder.ts';
import type { GraphGenerator } from '../generator.ts';
import {
  itemsOf,
  listText,
  type Parameter,
  type Quad,
  refuse,
  size,
  values,
} from '../parameters.ts';
import { blockOf, FLOAT_TYPES } from '../tensor-types.ts';
import { between, EXACT, PRODUCT, type Shuffle, VALUES, type ValueRange } from '../values.ts';
import { PLAIN, type View, view } from '../views.ts';

// A raw node is one op with no constructor, as a listed case or a test file gives it:
//   NEW_OP(op=UNARY,op_params=[22],dst=f32:[2n,4],src0=f32:[2n,4]:[-1,1],n=64,seed=0)
// A tensor is its type, shape, values, and strides if it has gaps. A letter in a shape is a size.

export const SIZE_LETTERS = ['n', 'm', 'k', 'l'];

export interface RawTensor {
  type: string;
  /** Each is a number, or a multiple of a letter. */
  ne: (number | string)[];
  values?: ValueRange | Shuffle;
  nb?: number[] | undefined;
}

export interface RawNode {
  /** What the case is called. For a unary op, that is not its `op`. */
  name: string;
  op: string;
  params: number[];
  dst: RawTensor;
  sources: (RawTensor | null)[];
  /** The source that the result is written into. */
  overwritten?: number | undefined;
  sizes?: Record<string, number>;
}

function tensorText({ type, ne, values, nb }: RawTensor): string {
  const range = values && ('below' in values ? [values.below] : [values.min, values.max]);
  return [type, ...[ne, range, nb].flatMap((list) => (list ? [listText(list)] : []))].join(':');
}

export function rawNodeName(node: RawNode): string {
  const params = node.params.slice(0, node.params.findLastIndex((value) => value !== 0) + 1);
  const fields = [
    `op=${node.op}`,
    `op_params=${listText(params)}`,
    `dst=${tensorText(node.dst)}`,
    ...node.sources.flatMap((source, at) => (source ? `src${at}=${tensorText(source)}` : [])),
    ...(node.overwritten === undefined ? [] : [`into=src${node.overwritten}`]),
    ...Object.entries(node.sizes ?? {}).map(([letter, length]) => `${letter}=${length}`),
  ];
  return `${node.name}(${fields.join(',')})`;
}

function numbersIn(text: string): number[] {
  const numbers = itemsOf(text).map(Number);
  return numbers.every(Number.isFinite) ? numbers : refuse('made of numbers');
}

function parseTensor(text: string): RawTensor {
  const [type = '', shape = '', range = '[-1,1]', nb] = text.split(':');
  const ne = itemsOf(shape);
  if (ne.length > 4 || !ne.every((length) => /^(\d+|\d*[nmkl])$/.test(length)))
    refuse('a tensor, as in f32:[64,4]');
  const [min = 0, max] = numbersIn(range);
  if (max === undefined && !(Number.isInteger(min) && min >= 1 && min <= 2 ** 24))
    refuse('given [min,max], or [count] for distinct indexes');
  const drawn = max === undefined ? { below: min } : between(min, max);
  return { type, ne, values: drawn, nb: nb === undefined ? nb : numbersIn(nb) };
}

/** It is never drawn or made simpler, since nothing says which other values are valid. */
function fixed<Value>(parse: (text: string) => Value): Parameter<Value> {
  return {
    initial: '',
    isFixed: true,
    draw: () => '',
    parse,
    simpler: () => [],
    describe: () => [],
  };
}

const RANKINGS: Record<string, boolean> = { ARGMAX: false, ARGSORT: false, TOP_K: true };

function build(g: GraphBuilder, p: Record<string, unknown>): void {
  const shapeOf = ({ ne }: RawTensor): Quad =>
    quadOf(
      ne.map((length) => {
        const [, multiple, letter] = /^(\d*)(\D)?$/.exec(String(length)) ?? [];
        return Number(multiple || 1) * (letter ? Number(p[letter] ?? 1) : 1);
      }),
    );
  const dst = p.dst as RawTensor;
  const isFloat = !/^i\d/.test(dst.type);
  const inputOf = (source: RawTensor, layout: View): GraphTensor => {
    const ne = shapeOf(source);
    const tensor = source.nb
      ? g.strided(source.type, ne, quadOf(source.nb), 0)
      : g.tensor(source.type, ne, layout);
    const given = source.values ?? VALUES.unit;
    // Values that had both signs are taken to have no other rule.
    const isFree =
      isFloat &&
      FLOAT_TYPES.includes(source.type) &&
      'min' in given &&
      given.min < 0 &&
      given.max > 0;
    return g.fill(tensor, isFree && p.values !== VALUES.unit ? (p.values as ValueRange) : given);
  };
  const sources = Array.from({ length: 10 }, (_, at) => {
    const source = p[`src${at}`] as RawTensor | undefined;
    return source ? inputOf(source, (p[`view${at}`] as View | undefined) ?? PLAIN) : null;
  });
  const overwritten = p.into === undefined ? undefined : sources[Number(p.into)];
  demand(overwritten !== null, 'it has no such source to write into');
  const tensor = overwritten
    ? g.alias('view_tensor', overwritten)
    : g.tensor(dst.type, shapeOf(dst));
  g.spend(0, blockOf(dst.type).bytes * product(shapeOf(dst)));
  const op = String(p.op);
  const used = sources.slice(0, sources.findLastIndex((source) => source) + 1);
  g.add({ kind: 'node', tensor, op, params: p.op_params as number[], sources: used });
  const [keys] = sources;
  if (keys && op in RANKINGS) g.check(tensor, EXACT, { keys, isUnordered: RANKINGS[op] ?? false });
  // Nothing says how precise the op is, so it gets the most room that any does.
  else g.check(tensor, isFloat ? PRODUCT : EXACT);
}

/** The generator of the raw nodes that have these sources and sizes. */
export function rawNodeGenerator(given: Map<string, string>): GraphGenerator {
  const sources = [...given].filter(([key]) => /^src\d$/.test(key));
  const dense = sources.filter(([, text]) => text.split(':').length < 4);
  const letters = SIZE_LETTERS.filter((letter) =>
    new RegExp(`${letter}[,\\]]`).test(given.get('dst') + sources.join()),
  );
  const parameters = {
    op: fixed((text) => (/^[A-Z][A-Z0-9_]*$/.test(text) ? text : refuse("an op's name"))),
    op_params: fixed((text) => {
      const numbers = numbersIn(text || '[]');
      return numbers.length <= 16 && numbers.every((it) => it === (it | 0))
        ? numbers
        : refuse('up to 16 integers of 32 bits');
    }),
    dst: fixed(parseTensor),
    ...Object.fromEntries(sources.map(([key]) => [key, fixed(parseTensor)])),
    ...(given.has('into') && {
      into: fixed((text) => /^src(\d)$/.exec(text)?.[1] ?? refuse('a source, as in src0')),
    }),
    ...Object.fromEntries(letters.map((letter) => [letter, size(5000)])),
    ...Object.fromEntries(dense.map(([key]) => [key.replace('src', 'view'), view(0.5)])),
    values: values('halves', 'ties', 'zeros', 'sparse', 'tiny', 'tens'),
  };
  return { parameters, build };
}
