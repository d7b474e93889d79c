import { distinguish } from '../../cases/failure-conditions.ts';
import { isFailure } from '../../cases/outcome.ts';
import { groupBy } from '../../group-by.ts';
import type { Change, Explanation } from '../../protocol/result.ts';
import { count, grouped, listed } from '../../text-format.ts';
import type { IncidentStage, TrialSetting } from '../evidence.ts';
import type { Ledger } from '../ledger/ledger.ts';
import {
  type BatchRequest,
  needsNeighbours,
  recordOf,
  type TrialHistory,
} from '../ledger/trial-history.ts';
import type { RebuildSteps } from '../suite.ts';
import { commandForBatch, commandForCases } from './repro-commands.ts';

/** A case of head's that there is something to say about. */
interface NotableCase {
  id: number;
  change: Change | null;
  head: TrialHistory;
  base: TrialHistory | null;
}

export function settingOf(head: TrialHistory): TrialSetting {
  return needsNeighbours(head) ? 'in-batch' : 'apart';
}

/** Gathers the cases of one op that went the same way, and says what sets them apart. */
export function explainCases(
  ledger: Ledger,
  subjects: NotableCase[],
  rebuild?: RebuildSteps,
): Explanation[] {
  if (subjects.length === 0) return [];
  const { catalogue, cases } = ledger.head;
  const supported = groupBy(
    [...cases].filter(([, { outcome }]) => outcome !== 'unsupported'),
    ([id]) => catalogue.opOf(id),
  );
  const unrun = catalogue.ids().filter((id) => !cases.has(id));
  const partlyRun = new Set(unrun.map((id) => catalogue.opOf(id)));
  const groups = groupBy(subjects, ({ id, change, head }) =>
    [change, catalogue.opOf(id), head.outcome, settingOf(head), uncompilable(head)].join(' '),
  );
  return [...groups.values()].map((group) => {
    const ids = new Set(group.map(({ id }) => id));
    const others = (supported.get(catalogue.opOf(group[0].id)) ?? []).filter(
      ([id]) => !ids.has(id),
    );
    const passing = others.filter(([, { outcome }]) => outcome === 'passed').map(([id]) => id);
    const names = [...ids].map((id) => catalogue.nameOf(id));
    const claim = titleOf(
      catalogue.opOf(group[0].id),
      names,
      passing.map((id) => catalogue.nameOf(id)),
      others.length,
    );
    const title =
      names.length > 1 && partlyRun.has(catalogue.opOf(group[0].id))
        ? `${claim} (some of its cases did not run)`
        : claim;
    return { ...detailsOf(ledger, group, title, rebuild), cases: names };
  });
}

/** Each shader that the driver can't compile is a finding of its own. */
function uncompilable({ finding }: TrialHistory): string {
  return finding?.shader?.stage === 'compile' ? finding.shader.key : '';
}

function titleOf(op: string, names: string[], passing: string[], others: number): string {
  if (names.length === 1) return `\`${names[0]}\``;
  const cases = count(names.length, 'case');
  if (others === 0) return `\`${op}\`: all ${cases}`;
  const { conditions, exceptions } = distinguish(names, passing);
  const total = names.length + (conditions.length === 0 ? others : exceptions);
  const share = `${grouped(names.length)} of the ${count(total, 'case')}`;
  if (conditions.length === 0) return `\`${op}\`: ${share}`;
  return `\`${op}\`: ${exceptions === 0 ? `all ${cases}` : share} with ${listed(conditions)}; no others`;
}

function detailsOf(
  ledger: Ledger,
  group: [NotableCase, ...NotableCase[]],
  title: string,
  rebuild?: RebuildSteps,
): Omit<Explanation, 'cases'> {
  // The case with the most runs supplies the details for the group.
  const witness = group.reduce((a, b) => (b.head.apart.runs > a.head.apart.runs ? b : a));
  const { change, head, base } = witness;
  const setting = settingOf(head);
  const inOrder = [witness, ...group.filter((member) => member !== witness)].map(({ id }) => id);
  const command =
    setting === 'in-batch'
      ? commandForBatch(ledger.head, head['in-batch'].origin, rebuild)
      : commandForCases(ledger.head, inOrder, rebuild);
  const switches = inOrder.map((id) => ledger.cures.get(id)).find(Boolean);
  return {
    change,
    title: setting === 'in-batch' ? `${title}, only after other cases in the same process` : title,
    needsNeighbours: setting === 'in-batch',
    head: recordOf(head, setting),
    base: base && recordOf(base, base[setting].runs > 0 ? setting : 'apart'),
    finding: head.finding,
    cures: switches?.cures ?? null,
    ...(switches?.untried && { untried: switches.untried }),
    command: isFailure(head.outcome) || change === 'lost-support' ? command : null,
  };
}

/** Explains a death of head's that no one case is to blame for. */
export function explainIncident(
  ledger: Ledger,
  { stage, change, head, base }: Omit<NotableCase, 'id'> & { stage: IncidentStage },
  rebuild?: RebuildSteps,
): Explanation {
  // The few cases around it make a better command, but only if they were seen to be enough.
  const batch =
    (head.apart.failures > 1 ? null : ledger.head.crowds.get(stage)) ?? head.apart.origin;
  const setting = settingOf(head);
  const when = {
    start: 'as it started',
    crowd: `${whereAmong(batch)}, and in no case that ran by itself`,
    exit: 'at exit, after its last case',
  }[stage];
  return {
    change,
    title: `The program ${head.outcome} ${when}`,
    cases: [],
    needsNeighbours: stage !== 'start',
    head: recordOf(head, setting),
    base: base && recordOf(base, setting),
    finding: head.finding,
    cures: null,
    command: commandForBatch(ledger.head, batch, rebuild),
  };
}

function whereAmong(batch: BatchRequest | null): string {
  if (batch && batch.workers > 1) return `under \`-j ${batch.workers}\``;
  return batch?.open ? 'in a case that it does not list' : 'between two cases';
}
