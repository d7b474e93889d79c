import type { JobSpec, Narrowing } from '../../engine/suite.ts';
import { narrowed } from '../../planning/narrowing.ts';
import type { Side } from '../../protocol/job.ts';
import { shortId } from '../../words.ts';
import type { Node } from './graph.ts';

export interface TrialOrder extends Omit<Narrowing, 'cases'> {
  names: string[];
  base: Node;
  head: Node;
}

/** The job that showed the trouble, between two other commits. */
export function trialSpec(model: JobSpec, order: TrialOrder): JobSpec {
  const { env } = model.head;
  return {
    ...narrowed(model, { ...order, cases: order.names }),
    base: sideAt(order.base, env),
    head: sideAt(order.head, env),
  };
}

export function sideAt({ id, tree }: Node, env: Side['env']): Side {
  return { tree, commit: id, label: shortId(id), env };
}
