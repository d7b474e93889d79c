import type { JobResult } from '../protocol/result.ts';
import type { Timing } from '../protocol/timing.ts';
import type { Reproduction } from './recorded-failures.ts';

export type TimedVerdict = Partial<Pick<JobResult, 'timings'>> & { verdict: string };

/** A confirmed change, or what went wrong on head alone. */
function findingOf({ result, problem }: Timing): string | null {
  if (problem) {
    return problem.sides.join() === 'head' && problem.kind !== 'one-sided' ? problem.kind : null;
  }
  return result === 'slower' || result === 'faster' ? result : null;
}

/** What a person wants to see again: what got worse, or failing that what got faster. */
export function soughtTimings({ timings = [] }: TimedVerdict): Timing[] {
  const found = timings.filter((timing) => findingOf(timing) !== null);
  const worse = found.filter(({ result }) => result !== 'faster');
  return worse.length > 0 ? worse : found;
}

/** `undecided` are those of the missing that the rerun neither confirmed nor cleared. */
export function compareTimings(
  recorded: TimedVerdict,
  rerun: TimedVerdict,
): Reproduction & { undecided: string[] } {
  const here = new Map(rerun.timings?.map((timing) => [timing.name, timing]));
  const sought = soughtTimings(recorded);
  const [recurred, missing]: [string[], string[]] = [[], []];
  for (const timing of sought) {
    const again = here.get(timing.name);
    (again && findingOf(again) === findingOf(timing) ? recurred : missing).push(timing.name);
  }
  return {
    reproduced: sought.length > 0 ? missing.length === 0 : rerun.verdict === recorded.verdict,
    recurred,
    missing,
    undecided: missing.filter(
      (name) => (here.get(name)?.result ?? 'inconclusive') === 'inconclusive',
    ),
  };
}
