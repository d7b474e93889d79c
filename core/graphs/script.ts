import type { HarnessScript } from '../harness/launch.ts';
import { type CallArgument, type GraphStep, GUARD_BYTES } from './builder.ts';
import type { Graph } from './cases.ts';
import type { ValueRange } from './values.ts';

/** A letter for the kind, and then the value. */
function wordOf(argument: CallArgument): string {
  if (argument === 'context') return 'c';
  if (argument === 'graph') return 'g';
  if (argument === null || typeof argument !== 'object') return `i${Number(argument)}`;
  if (Array.isArray(argument)) return `a${argument}`;
  if ('float' in argument) return `f${argument.float}`;
  return 'type' in argument ? `y${argument.type}` : `t${argument.step}`;
}

/** In the order in which the harness and a reproducer take them. */
export function numbersOf(values: ValueRange): number[] {
  const { min, max, step = 0, decades = 0, holes = 0, hole = 0, tile = 1 } = values;
  return [min, max, step, decades, holes, hole, tile];
}

function lineOf(step: GraphStep): HarnessScript[number] {
  switch (step.kind) {
    case 'call':
      return ['call', step.name, ...step.args.map(wordOf)];
    case 'guard':
      return [
        'call',
        'new_tensor_1d',
        ...(['context', { type: 'i8' }, GUARD_BYTES] as const).map(wordOf),
      ];
    case 'view':
      return ['view', wordOf(step.tensor)];
    case 'node':
      return ['node', wordOf(step.tensor), step.op, ...[step.params, ...step.sources].map(wordOf)];
    case 'fill':
      return 'below' in step.values
        ? ['shuffle', wordOf(step.tensor), step.values.below, step.values.scale ?? 1]
        : ['fill', wordOf(step.tensor), ...numbersOf(step.values)];
    case 'check': {
      const { tensor, precision, ranking } = step;
      const keys = [wordOf(ranking?.keys ?? null), ranking?.isUnordered ? 1 : 0];
      return ['check', wordOf(tensor), precision.nmse, precision.floor, ...keys];
    }
  }
}

/** The lines that describe a graph to the harness. */
export function scriptOf({ steps, seed, poison, isUnclamped }: Graph): HarnessScript {
  const jitters = steps.map((step) => (step.kind === 'check' ? step.precision.jitter : 0));
  return [['graph', seed, poison, Number(isUnclamped), Math.max(...jitters)], ...steps.map(lineOf)];
}
