import { isCaseEvidence } from '../../core/engine/evidence.ts';
import { ledgerOf } from '../../core/engine/judge/admissible.ts';
import { opsAffectedBy } from '../../core/engine/ledger/scope.ts';
import type { Graph } from '../../core/history/bisection/graph.ts';
import type { Cause } from '../../core/protocol/bisection.ts';
import type { Blame } from '../../core/protocol/blame.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import type { Lab } from '../lab.ts';
import { reachOf } from '../repositories/trees.ts';
import { loadJobEvidence } from '../store/evidence.ts';
import type { Bisection } from '../store/generated/client.ts';

/** Adds to each culprit the ops that `scope: affected` runs for it, worked out as for a pull request. */
export async function withAffectedOps(
  lab: Lab,
  { repositoryName, suite, jobId }: Bisection,
  graph: Graph,
  causes: Cause[],
): Promise<Cause[]> {
  if (!suiteNamed(suite).coversEveryOp || jobId === null) return causes;
  const mirror = await lab.mirrors.open(repositoryName);

  const audited = async (blame: Blame): Promise<Blame> => {
    if (blame.kind !== 'commit') return blame;
    const head = graph.get(blame.commit.id);
    const [parent] = head.parents;
    if (!parent) return blame;
    const reach = await reachOf(mirror, { base: graph.get(parent), head });
    if (reach.affected === null) return blame;
    const evidence = await loadJobEvidence(lab.db, jobId);
    const { catalogue } = ledgerOf(evidence.filter(isCaseEvidence)).head;
    const affected = [...opsAffectedBy(reach.affected, catalogue)].sort();
    return affected.length < catalogue.ops().length ? { ...blame, affected } : blame;
  };
  return Promise.all(
    causes.map(async (cause) => ({ ...cause, blame: await audited(cause.blame) })),
  );
}
