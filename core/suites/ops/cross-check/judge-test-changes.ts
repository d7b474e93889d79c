import { inReportOrder } from '../../../engine/judge/changes.ts';
import { earlyEnd } from '../../../engine/judge/unjudged-reasons.ts';
import { describe, sentence } from '../../../engine/judge/verdict.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { RebuildSteps } from '../../../engine/suite.ts';
import type { Change, JobResult } from '../../../protocol/result.ts';
import { count } from '../../../text-format.ts';
import type { OpsPolicy } from '../policy.ts';
import { droppedCases, keptCases, knowsAffected } from './case-choice.ts';
import type { CrossCheckEvidence } from './evidence.ts';
import {
  type CrossCheck,
  type CrossCheckFindings,
  findWeakened,
  findWithoutChange,
  readCrossCheck,
} from './findings.ts';
import { explainRemovals } from './removed-cases.ts';

type Reviewed = Pick<JobResult, 'verdict' | 'reason' | 'changes' | 'explanations' | 'notes'>;

interface TestReview {
  ledger: Ledger;
  policy: OpsPolicy;
  crossChecks: CrossCheckEvidence[];
  rebuild?: RebuildSteps;
}

/** What was not cross-checked, for the headline, and whether head can pass without it. */
interface Gap {
  words: string;
  isOpen: boolean;
}

const NOTHING: CrossCheckFindings = { changes: [], explanations: [] };

/** Adds to a result how head has changed the tests. */
export function withTestReview<Result extends Reviewed>(own: Result, review: TestReview): Result {
  const { ledger, policy, crossChecks, rebuild } = review;
  if (!ledger.head.program || !ledger.base.program) return own;
  const ofBase = readCrossCheck(crossChecks, ledger, 'base');
  const ofHead = readCrossCheck(crossChecks, ledger, 'head');
  const weakened = ofBase ? findWeakened(ofBase, ledger, policy, rebuild?.withBaseTests) : NOTHING;
  const added = ofHead ? findWithoutChange(ofHead, ledger) : NOTHING;
  const removals = { changes: [], explanations: explainRemovals(ledger, policy) };
  const found = merged([withoutFalseFixes(own, policy), weakened, removals, added]);

  const those = (change: Change, { explanations }: CrossCheckFindings = found) =>
    explanations.filter((it) => it.change === change);
  const blamed = [
    ...describe(those('weakened', weakened), "passed base's tests on base, and not on head"),
    ...describe(removals.explanations, 'went out of the tests'),
  ];
  const open = describe(those('unconfirmed', weakened), "failed base's tests, with too few reruns");
  const gap = gapIn(ofBase, review);
  const remarks = [
    ...(blamed.length > 0 ? [`Head weakens the tests: ${sentence(blamed)}`] : []),
    ...[...open, ...describe(those('loosened'), "passed only by head's own tests")].map((it) =>
      sentence([it]),
    ),
    ...(policy.testChange?.toleranceEdits.length ? ['Head edits a tolerance in the tests.'] : []),
    ...(gap ? [gap.words] : []),
  ];

  let { verdict } = own;
  if (verdict === 'pass' && (open.length > 0 || gap?.isOpen)) verdict = 'unjudged';
  if (blamed.length > 0 && !policy.allowWeakenedTests) verdict = 'regression';
  const reason = [...(verdict === own.verdict ? [own.reason] : []), ...remarks].join(' ');
  const notes = [...own.notes, ...notesOn(ofBase, ofHead, review)];
  return { ...own, ...found, verdict, reason, notes };
}

/** With the backend as it was, only a test that asks for less can turn a failure into a pass. */
function withoutFalseFixes(own: CrossCheckFindings, { testsOnly }: OpsPolicy): CrossCheckFindings {
  if (!testsOnly) return own;
  const renamed = <Item extends { change: Change | null }>(item: Item): Item =>
    item.change === 'fixed' ? { ...item, change: 'loosened' } : item;
  return { changes: own.changes.map(renamed), explanations: own.explanations.map(renamed) };
}

/** What a later part says of a case replaces what an earlier one said. */
function merged(parts: CrossCheckFindings[]): CrossCheckFindings {
  const changes = new Map(parts.flatMap((part) => part.changes).map((it) => [it.name, it]));
  const isStillTrue = ({ change, cases }: CrossCheckFindings['explanations'][number]): boolean =>
    change !== 'fixed' || cases.some((name) => changes.get(name)?.change === change);
  return {
    changes: inReportOrder([...changes.values()]),
    explanations: inReportOrder(parts.flatMap((part) => part.explanations).filter(isStillTrue)),
  };
}

function gapIn(check: CrossCheck | null, { ledger, policy }: TestReview): Gap | null {
  const not = "Base's tests did not run on head's backend";
  if (!check) {
    const isDue = policy.testChange?.withBackend && !earlyEnd(ledger.end, true);
    return isDue ? { words: `${not}.`, isOpen: true } : null;
  }
  if (check.problem) return { words: `${not}: ${check.problem}.`, isOpen: false };
  const unrun = check.cases.filter((name) => check.outcomeOf(name) === 'not-run');
  if (check.cases.length === 0) return null;
  const { end, head } = check.accounts.ledger;
  const obstacle = earlyEnd(end, true);
  if (obstacle && end && ['no-start', 'nonsense'].includes(end.reason) && !head.program) {
    return { words: `${not}: the combined program does not start.`, isOpen: false };
  }
  if (obstacle) return { words: `${not} to their end. ${obstacle.reason}`, isOpen: true };
  if (unrun.length === 0) return null;
  // A budget may leave cases out, but not those that the change is known to bear on.
  const dropped = new Set(droppedCases(ledger, policy));
  const isOpen =
    knowsAffected(ledger, policy.testChange) ||
    unrun.some((name) => dropped.has(ledger.base.catalogue.idOf(name) ?? -1));
  const why = end?.reason === 'budget' ? ', beyond the budget' : '';
  return { words: `${not} for ${count(unrun.length, 'case')}${why}.`, isOpen };
}

function notesOn(
  ofBase: CrossCheck | null,
  ofHead: CrossCheck | null,
  { ledger, policy }: TestReview,
): string[] {
  const notes: string[] = [];
  const ran = ofBase?.cases.filter((name) => ofBase.outcomeOf(name) !== 'not-run').length ?? 0;
  if (ran > 0) {
    const { length } = keptCases(ledger, policy).unaffected;
    const rest = ` That leaves out ${count(length, 'case')} that the change does not affect.`;
    const done = `${count(ran, 'case')} of base's tests also ran on head's backend.`;
    notes.push(length > 0 ? done + rest : done);
  }
  const untried = ofHead?.cases.filter((name) => ofHead.outcomeOf(name) === 'not-run') ?? [];
  if (untried.length > 0) {
    const why = ofHead?.problem ? `: ${ofHead.problem}` : '';
    notes.push(`${count(untried.length, 'new case')} did not run without the change${why}.`);
  }
  const edits = policy.testChange?.toleranceEdits ?? [];
  if (edits.length > 0) {
    const lines = edits.map((line) => `\`${line.replaceAll('`', "'")}\``);
    notes.push(`The tolerance edits: ${lines.join(', ')}.`);
  }
  return notes;
}
