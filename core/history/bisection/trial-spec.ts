import type { JobSpec, Narrowing } from '../../engine/suite.ts';
import { narrowed } from '../../planning/narrow-spec.ts';
import type { Side } from '../../protocol/job.ts';
import { shortId } from '../../text-format.ts';
import type { CommitNode } from './commit-graph.ts';

export interface TrialOrder extends Omit<Narrowing, 'cases'> {
  names: string[];
  base: CommitNode;
  head: CommitNode;
}

/** The spec of the job that showed the symptom, changed to compare two other commits. */
export function trialSpec(model: JobSpec, order: TrialOrder): JobSpec {
  const { env } = model.head;
  return {
    ...narrowed(model, { ...order, cases: order.names }),
    base: sideAt(order.base, env),
    head: sideAt(order.head, env),
  };
}

export function sideAt({ id, tree }: CommitNode, env: Side['env']): Side {
  return { tree, commit: id, label: shortId(id), env };
}
