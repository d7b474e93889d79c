import { isFailure, isFatal } from '../../cases/outcome.ts';
import type { SideName } from '../../protocol/job.ts';
import type { Change } from '../../protocol/result.ts';
import {
  compareRates,
  isRare,
  MAX_RUNS,
  type RateComparison,
  type RateTestOptions,
} from '../../statistics/failure-rates.ts';
import type { IncidentStage, TrialSetting } from '../evidence.ts';
import type { TrialHistory, TrialTally } from './trial-history.ts';

/** The reruns that are needed to decide about a case. */
export interface WantedReruns {
  sides: SideName[];
  setting: TrialSetting;
}

/** What the runs of both sides mean so far. While `want` is set, reruns may still change it. */
export interface Assessment {
  change: Change | null;
  want: WantedReruns | null;
}

const settled = (change: Change | null): Assessment => ({ change, want: null });

const ask = (change: Change | null, setting: TrialSetting, sides: SideName[]): Assessment => ({
  change,
  want: { sides, setting },
});

/** What a case's outcomes mean. A null `base` has no such case. */
export function assess(
  head: TrialHistory,
  base: TrialHistory | null,
  alpha: number,
  settings?: TrialSetting[],
): Assessment {
  switch (head.outcome) {
    case 'not-run':
      return settled(base ? null : 'added');
    case 'unsupported':
      return assessUnsupported(base);
    case 'passed':
      return assessPassed(head, base, alpha);
    case 'failed':
    case 'crashed':
    case 'hung':
      return assessFailure(head, base?.outcome === 'unsupported' ? null : base, alpha, settings);
  }
}

function assessUnsupported(base: TrialHistory | null): Assessment {
  if (!base) return settled('added');
  if (base.outcome === 'not-run') return ask(null, 'apart', ['base']);
  return settled(base.outcome === 'unsupported' ? null : 'lost-support');
}

function assessPassed(head: TrialHistory, base: TrialHistory | null, alpha: number): Assessment {
  if (!base) return settled('added');
  if (base.outcome === 'unsupported') return settled('gained-support');
  if (!isFailure(base.outcome)) return settled(null);
  const answer = compare(base.apart, head.apart, { alpha, costly: base.outcome === 'hung' });
  if (typeof answer === 'string') return settled(answer === 'worse' ? 'fixed' : 'flaky');
  const sides = answer.rerun.map((role) => (role === 'suspect' ? 'base' : 'head'));
  return ask('flaky', 'apart', sides);
}

/** A base that can't run the case has never failed it. */
const NEVER_FAILED: TrialTally = { runs: MAX_RUNS, failures: 0, fatal: 0, origin: null };

function assessFailure(
  head: TrialHistory,
  base: TrialHistory | null,
  alpha: number,
  settings: TrialSetting[] = ['apart', 'in-batch'],
): Assessment {
  // A case that comes and goes on base is far more likely to differ by chance than by a change.
  const isFlaky = base !== null && isIntermittent(base.apart);
  const standard = { alpha: isFlaky ? alpha / 10 : alpha, costly: head.outcome === 'hung' };
  for (const setting of settings) {
    const answer = compare(head[setting], base?.[setting] ?? NEVER_FAILED, standard);
    if (answer !== 'not-worse') return blame(answer, setting);
    if (base && base[setting].failures > 0 && isUsual(head[setting]))
      return settled('pre-existing');
    // It also fails alone, so a rerun in its batch would only risk a false alarm.
    if (isFlaky && !isRare(head[setting])) break;
  }
  return settled('flaky');
}

/** What it means that the program died with no one case to blame. */
export function assessIncident(
  stage: IncidentStage,
  head: TrialHistory,
  base: TrialHistory,
  alpha: number,
): Assessment {
  // Rare crashes of all cases add up in this one rate, so the test must be stricter.
  return assessFailure(head, base, alpha / 10, stage === 'start' ? ['apart'] : undefined);
}

/** With no base, the only question is whether a failure shows again. */
export function wantWithoutBase(head: TrialHistory): WantedReruns | null {
  const { apart, 'in-batch': inBatch, outcome } = head;
  const diedEveryTime = isFatal(outcome) && apart.fatal === apart.runs;
  if (!isFailure(outcome) || diedEveryTime) return null;
  if (apart.failures > 1 || inBatch.failures > 1) return null;
  if (!isRare(apart)) return { sides: ['head'], setting: 'apart' };
  return isRare(inBatch) ? null : { sides: ['head'], setting: 'in-batch' };
}

function blame(answer: Exclude<RateComparison, 'not-worse'>, setting: TrialSetting): Assessment {
  if (answer === 'worse') return settled('regressed');
  const sides = answer.rerun.map((role) => (role === 'suspect' ? 'head' : 'base'));
  return ask('unconfirmed', setting, sides);
}

/** Failing more often is worse, and so is dying where the other side only gets it wrong. */
function compare(
  suspect: TrialTally,
  control: TrialTally,
  standard: RateTestOptions,
): RateComparison {
  const byFailures = compareRates(suspect, control, standard);
  if (byFailures !== 'not-worse' || suspect.fatal === 0 || control.failures === 0)
    return byFailures;
  const deaths = ({ fatal, runs }: TrialTally) => ({ failures: fatal, runs });
  return compareRates(deaths(suspect), deaths(control), standard);
}

export function isIntermittent({ failures, runs }: TrialTally): boolean {
  return failures > 0 && failures < runs;
}

function isUsual({ failures, runs }: TrialTally): boolean {
  return failures >= 0.8 * runs;
}
