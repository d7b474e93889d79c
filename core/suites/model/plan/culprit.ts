import type { Steps } from '../../../engine/steps.ts';
import type { HarnessScript } from '../../../harness/launch.ts';
import type { ModelCase } from '../cases.ts';
import type { Culprit, StepReport } from '../nodes.ts';
import { attempt } from './attempt.ts';
import type { ModelSession } from './session.ts';

/** These round to 16 or 8 bits on the way, and each device does so differently. */
const ROUNDING_OPS = ['MUL_MAT', 'MUL_MAT_ID', 'FLASH_ATTN_EXT', 'SET_ROWS', 'CPY'];

/** Each is the NMSE that a node may have. */
const CHECK_EACH_NODE: HarnessScript = [
  ['tolerance', 1e-5],
  ...ROUNDING_OPS.map((op) => ['tolerance', 2e-3, op]),
];

/** One run of an OUTPUT case, in which the harness steps through the model's nodes. */
interface SteppedRun {
  isWrong: boolean;
  graph: Extract<StepReport, { type: 'graph' }>;
  culprit: Culprit | undefined;
}

/** Where head's output goes wrong. Null if the harness can't tell, or the budget ends first. */
export function* findCulprit(session: ModelSession, subject: ModelCase): Steps<Culprit | null> {
  function* run(lines: HarnessScript): Steps<SteppedRun | null> {
    if (!session.hasTime) return null;
    const script = [['model'], ...lines];
    const { failure, steps = [] } = yield* attempt(session, 'head', subject, { script });
    const graph = steps.find((report) => report.type === 'graph');
    if (!graph || (failure && failure.finding.kind !== 'wrong-result')) return null;
    const culprit = steps.find((report) => report.type !== 'graph');
    return { isWrong: failure !== null, graph, culprit };
  }

  const apart = yield* run(CHECK_EACH_NODE);
  if (!apart) return null;
  if (apart.isWrong) return apart.culprit ?? { type: 'no-wrong-node' };
  return yield* shrinkGroup(apart.graph.nodes, (from, until) => run([['together', from, until]]));
}

/** Bisects each end of the nodes that run as one graph, for the fewest that give a wrong output. */
function* shrinkGroup(
  nodes: number,
  runTogether: (from: number, until: number) => Steps<SteppedRun | null>,
): Steps<Culprit | null> {
  const group = { from: 0, until: nodes };
  let smallest = yield* runTogether(group.from, group.until);
  if (!smallest?.isWrong) return null;
  for (const end of ['until', 'from'] as const) {
    // With its end here the group is one node, which is known to be right.
    let right = end === 'until' ? group.from + 1 : group.until - 1;
    while (Math.abs(group[end] - right) > 1) {
      const tried = { ...group, [end]: Math.floor((group[end] + right) / 2) };
      const seen = yield* runTogether(tried.from, tried.until);
      if (!seen) return null;
      if (seen.isWrong) [group[end], smallest] = [tried[end], seen];
      else right = tried[end];
    }
  }
  const { together } = smallest.graph;
  return { type: 'wrong-together', nodes: group.until - group.from, together };
}
