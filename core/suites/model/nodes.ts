import * as z from 'zod';
import { wrongElementsSchema } from '../../protocol/replay.ts';
import { count, listed } from '../../text-format.ts';

const MAX_NAMED_NODES = 17;

const nodeSchema = z.object({
  op: z.string().max(64),
  /** llama.cpp's own, which ends in the number of its layer. */
  name: z.string().max(64),
  sources: z
    .array(z.object({ type: z.string().max(32), shape: z.array(z.int()).length(4) }))
    .max(10),
});
type ModelNode = z.infer<typeof nodeSchema>;

/** The first node that differs from the CPU's result for the same sources. */
const wrongNodeSchema = z.object({
  type: z.literal('wrong-node'),
  node: nodeSchema,
  wrong: wrongElementsSchema.optional(),
});

/** A node that the backend has moved ahead of one of its sources. */
const earlyNodeSchema = z.object({
  type: z.literal('early-node'),
  node: nodeSchema,
  source: nodeSchema,
});

/** Of many nodes that went to the backend as one graph, only the first ones and the last. */
const togetherSchema = z.array(nodeSchema).max(MAX_NAMED_NODES);

/** What the harness reports as it steps through a model. */
export const stepReportSchema = z.discriminatedUnion('type', [
  wrongNodeSchema,
  earlyNodeSchema,
  z.object({ type: z.literal('graph'), nodes: z.int().positive(), together: togetherSchema }),
]);
export type StepReport = z.infer<typeof stepReportSchema>;

/** Where in its graph a model goes wrong. */
export const culpritSchema = z.discriminatedUnion('type', [
  wrongNodeSchema,
  earlyNodeSchema,
  z.object({ type: z.literal('wrong-together'), nodes: z.int(), together: togetherSchema }),
  z.object({ type: z.literal('no-wrong-node') }),
]);
export type Culprit = z.infer<typeof culpritSchema>;

/** `cures` are the switches that the model's output is right with. */
export function describeCulprit(culprit: Culprit, cures: string[]): string {
  const isCuredBy = (feature: string): boolean => cures.includes(`GGML_VK_DISABLE_${feature}=1`);
  switch (culprit.type) {
    case 'wrong-node': {
      const { node } = culprit;
      const sources = node.sources.map(({ type, shape }) => `\`${type}[${shape.join()}]\``);
      return `The first node that differs from the CPU is ${nameOf(node)}, of ${listed(sources)}.`;
    }
    case 'early-node':
      return (
        `The backend reorders the graph wrongly: ${nameOf(culprit.node)} runs before its source, ` +
        `${nameOf(culprit.source)}.`
      );
    case 'wrong-together': {
      const names = culprit.together.map(nameOf);
      const nodes =
        culprit.nodes === names.length
          ? listed(names)
          : `the ${count(culprit.nodes, 'node')} from ${names[0]} to ${names.at(-1)}`;
      const how = isCuredBy('FUSION') ? 'the backend fuses' : 'one graph holds';
      return `The output is right if each node runs by itself, and wrong if ${how} ${nodes}.`;
    }
    case 'no-wrong-node':
      return isCuredBy('GRAPH_OPTIMIZE')
        ? 'Each node matches the CPU, but the backend runs them in a wrong order.'
        : 'Each node matches the CPU, so small errors add up, or data goes wrong between nodes.';
  }
}

function nameOf({ op, name }: ModelNode): string {
  return `\`${op}\` (\`${name}\`)`;
}
