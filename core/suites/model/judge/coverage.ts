import type { Outcome } from '../../../cases/outcome.ts';
import type { Finding } from '../../../diagnosis/finding.ts';
import { type CaseCoverage, coverageOf } from '../../../engine/judge/coverage.ts';
import type { Obstacle } from '../../../engine/judge/unjudged-reasons.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { CaseScope } from '../../../engine/ledger/scope.ts';
import { groupBy } from '../../../group-by.ts';
import { count } from '../../../text-format.ts';
import type { ModelCase } from '../cases.ts';
import type { ModelEvidence } from '../evidence.ts';

/** How much of what was asked for really ran on head, and what must be mended before it passes. */
export function modelCoverage(
  evidence: ModelEvidence[],
  ledger: Ledger,
  scope: CaseScope,
  cases: ModelCase[],
): CaseCoverage {
  const { head } = ledger;
  const skips = evidence.filter((item) => item.type === 'excused');
  const excused = new Set(skips.flatMap((item) => head.unpack(item.cases)));
  const due = { ...scope, due: scope.due.filter((id) => !excused.has(id)) };
  const outcomeOf = (id: number): Outcome => head.historyOf(id).outcome;
  const coverage = coverageOf(ledger, due, { outcomeOf, hasBase: true });
  const leftOut = skips.map(({ cases, reason }) => ({
    cases: head.unpack(cases).length,
    reason,
  }));
  const ranToEnd = ledger.end?.reason === 'finished' || ledger.end?.reason === 'budget';
  const reason =
    skips.find(({ obstacle }) => obstacle)?.obstacle ??
    modelsThatNeverRan(ledger, cases)[0] ??
    (coverage.counts.passed === 0 ? nothingPassed(ledger, leftOut) : null);
  const own: Obstacle | null = ranToEnd && reason ? { reason, labFault: false } : null;
  return {
    ...coverage,
    leftOut: [...leftOut, ...coverage.leftOut],
    obstacle: own ?? coverage.obstacle,
  };
}

/** What base fails too is no regression. With these it is no pass either: nothing was tested. */
const UNTESTED: Record<string, string | undefined> = {
  incomplete: 'could not be loaded',
  'out-of-memory': 'is too large for the device',
  'no-gpu': 'did not run on the GPU',
};

/** Not where a budget has ended between a failure on head and its confirmation. */
function failsOnBase({ base }: Ledger, id: number): boolean {
  return base.historyOf(id).apart.failures > 0;
}

function modelsThatNeverRan(ledger: Ledger, cases: ModelCase[]): string[] {
  const byModel = groupBy([...ledger.head.cases], ([id]) => cases[id]?.model);
  return [...byModel].flatMap(([model, histories]) => {
    const [id, { finding }] = histories[0];
    const why = UNTESTED[finding?.kind ?? ''];
    const neverRan = histories.every(([, { apart }]) => apart.failures === apart.runs);
    return finding && why && neverRan && failsOnBase(ledger, id)
      ? [`${model} ${why}, on base as on head. ${describeFinding(finding)}`]
      : [];
  });
}

/** A report is brief about what fails on both sides, and here that is all that there is to tell. */
function describeFinding({ summary, lines: [line] }: Finding): string {
  return line ? `${summary} It said: ${line.trim()}` : summary;
}

function nothingPassed(ledger: Ledger, [skip]: CaseCoverage['leftOut']): string | null {
  const { head, end } = ledger;
  const finding = [...head.cases].find(([id]) => failsOnBase(ledger, id))?.[1].finding;
  if (finding) return `No case passes, on base or on head. ${describeFinding(finding)}`;
  if (head.cases.size > 0) return null;
  if (skip) return `No case ran: ${count(skip.cases, 'case')} left out ${skip.reason}.`;
  return end?.reason === 'budget' ? 'The budget ended before any case.' : 'No case ran.';
}
