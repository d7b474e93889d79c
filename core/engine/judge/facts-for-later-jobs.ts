import { SIDES } from '../../protocol/job.ts';
import type { Durations } from '../durations.ts';
import type { CaseEvidence } from '../evidence.ts';
import type { Ledger, SideLedger } from '../ledger/ledger.ts';
import type { CasePolicy } from '../policy.ts';
import type { JobLearnings } from '../suite.ts';

/** What the slices of a job measured between them. */
export function durationsIn(evidence: CaseEvidence[]): Durations {
  const ends = evidence.filter((item) => item.type === 'end');
  return Object.fromEntries(ends.flatMap(({ durations = {} }) => Object.entries(durations)));
}

export function learntFrom(
  ledger: Ledger,
  policy: CasePolicy,
): Pick<JobLearnings, 'recheckOnBase' | 'workers'> {
  return { recheckOnBase: notPassing(ledger, policy), workers: saferWorkers(ledger) };
}

/**
 * The cases that did not pass on either side, since head may be the next base. A name is dropped
 * once base passes it.
 */
function notPassing(ledger: Ledger, { recheckOnBase }: CasePolicy): string[] {
  const { base } = ledger;
  const known = recheckOnBase === 'all' ? [] : recheckOnBase;
  if (!base.program) return known;
  const unrefuted = known.filter((name) => {
    const id = base.catalogue.idOf(name);
    return id !== undefined && base.historyOf(id).outcome !== 'passed';
  });
  const seen = SIDES.flatMap((side) =>
    [...ledger[side].cases]
      .filter(([, { outcome }]) => outcome !== 'passed')
      .map(([id]) => ledger[side].catalogue.nameOf(id)),
  );
  return [...new Set([...unrefuted, ...seen])];
}

function saferWorkers({ head, base }: Ledger): number | null {
  if (!Number.isFinite(head.unsafeWorkers) || !Number.isFinite(base.unsafeWorkers)) return null;
  // A damaged heap kills at random under any `-j`, and is no reason to slow a whole class down.
  if (diesAtRandomAlone(head) || diesAtRandomAlone(base)) return null;
  return Math.floor(Math.min(head.unsafeWorkers, base.unsafeWorkers) / 2);
}

function diesAtRandomAlone({ cases }: SideLedger): boolean {
  return [...cases.values()].some(({ apart }) => apart.fatal > 0 && apart.fatal < apart.runs);
}
