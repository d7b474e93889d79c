import * as z from 'zod';
import { pack } from '../cases/packing.ts';
import type { Steps } from '../engine/steps.ts';
import { InputError } from '../errors.ts';
import { groupBy } from '../group-by.ts';
import { type HarnessTarget, runHarness } from '../harness/launch.ts';
import { quadOf } from './builder.ts';
import { checkCase, GRAPH_OPS } from './cases.ts';
import { CollectingTranscript } from './collecting-transcript.ts';
import { type RawNode, type RawTensor, rawNodeName, SIZE_LETTERS } from './generators/raw-node.ts';
import { between } from './values.ts';
import { unlessDense } from './views.ts';

const word = z.string().regex(/^\w{1,40}$/);
const quad = z.array(z.int()).length(4);
const shapeSchema = z.object({ tensorType: word, ne: quad });
const sourceSchema = shapeSchema.extend({
  nb: quad,
  isOverwritten: z.boolean(),
  min: z.coerce.number(),
  max: z.coerce.number(),
  isDistinct: z.boolean(),
});
const nodeSchema = shapeSchema.extend({
  type: z.literal('node'),
  name: word,
  op: word,
  params: z.array(z.int()).max(16),
  sources: z.array(sourceSchema.nullable().catch(null)).max(10),
});
export type ListedNode = z.infer<typeof nodeSchema>;

function rawSource({
  tensorType: type,
  ne,
  nb,
  min,
  max,
  isDistinct,
}: z.infer<typeof sourceSchema>): RawTensor {
  const short = (value: number): number => Number(value.toPrecision(3));
  const range = /^i\d/.test(type) ? between(min, max + 0.5) : between(short(min), short(max));
  const areIndexes = /^i\d/.test(type) && isDistinct && min >= 0;
  return {
    type,
    ne,
    nb: unlessDense(type, quadOf(ne), nb),
    values: areIndexes ? { below: max + 1 } : range,
  };
}

function rawNode({ name, op, params, tensorType, ne, sources }: ListedNode): RawNode {
  const overwritten = sources.findIndex((source) => source?.isOverwritten);
  return {
    name,
    op,
    params,
    dst: { type: tensorType, ne },
    sources: sources.map((source) => source && rawSource(source)),
    overwritten: overwritten < 0 ? undefined : overwritten,
  };
}

const tensorsOf = (node: RawNode): RawTensor[] => [
  node.dst,
  ...node.sources.filter((it) => it !== null),
];
const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

/**
 * The nodes have one op, with the same parameters and sources. A size that differs among them gets
 * a letter if every axis that changes is a fixed multiple of one such size, so nothing else follows it.
 */
function withFreeSizes(nodes: RawNode[]): RawNode[] {
  const lengths = nodes.map((node) => tensorsOf(node).flatMap(({ ne }) => ne.map(Number)));
  const axes = (lengths[0] ?? []).map((_, place) => {
    const all = lengths.map((own) => own[place] ?? 1);
    const multiple = all.reduce(greatestDivisor);
    return { place, multiple, sizes: all.map((length) => length / multiple) };
  });
  const groups = [
    ...groupBy(
      axes.filter(({ sizes }) => sizes.some((it) => it !== 1)),
      ({ sizes }) => sizes.join(),
    ).values(),
  ];
  // A size that only one tensor has may be a sum of others, or a multiple that is broadcast.
  const isShared = groups.every((group) => new Set(group.map(({ place }) => place >> 2)).size > 1);
  const hasIndexes = nodes.some((node) => node.sources.some((it) => /^i\d/.test(it?.type ?? '')));
  if (!isShared || hasIndexes || groups.length > SIZE_LETTERS.length) return nodes;
  const terms = new Map(
    groups.flatMap((group, at) =>
      group.map(({ place, multiple }) => [
        place,
        `${multiple === 1 ? '' : multiple}${SIZE_LETTERS[at]}`,
      ]),
    ),
  );
  return nodes.map((node, row) => {
    let place = 0;
    const freed = (tensor: RawTensor): RawTensor => ({
      ...tensor,
      nb: undefined,
      ne: tensor.ne.map((length) => terms.get(place++) ?? length),
    });
    const sizes = Object.fromEntries(
      groups.map((group, at) => [SIZE_LETTERS[at], group[0]?.sizes[row]]),
    );
    return {
      ...node,
      dst: freed(node.dst),
      sources: node.sources.map((it) => it && freed(it)),
      sizes,
    };
  });
}

/** What can't be written as a case, such as a type that is new too, is left out. */
function unlessRefused<Item>(make: () => Item): Item[] {
  try {
    return [make()];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

export function casesOfNodes(listed: ListedNode[]): string[] {
  const nodes = listed.flatMap((node) => unlessRefused(() => rawNode(node)));
  const alike = groupBy(nodes, (node) =>
    JSON.stringify([node.name, node.params, node.sources.map((it) => it?.type)]),
  );
  const freed = [...alike.values()].flatMap(withFreeSizes);
  return [...new Set(freed.flatMap((node) => unlessRefused(() => checkCase(rawNodeName(node)))))];
}

export interface ListedNodesRequest extends HarnessTarget {
  /** Names by their places in the program's listing. */
  cases: Map<number, string>;
  /** Nodes of these ops are left out. */
  known?: string[];
}

/** Cases for `varyCase` to start from: the nodes of these listed cases whose op has no generator. */
export function* listedNodes({
  cases,
  known = GRAPH_OPS,
  ...target
}: ListedNodesRequest): Steps<string[]> {
  if (cases.size === 0) return [];
  const transcript = new CollectingTranscript(nodeSchema, 4 * cases.size);
  const script = [['nodes'], ['known', ['NONE', ...known].join()], ['cases', pack(cases.keys())]];
  yield* runHarness({
    ...target,
    script,
    transcript,
    activity: 'reading new ops',
    hangSeconds: 60,
  });
  return casesOfNodes(transcript.reports);
}
