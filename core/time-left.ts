import type { Progress } from './protocol/job.ts';

/** The pace of the first moments says little. */
const SETTLING_SECONDS = 5;

/**
 * Passes progress on with an estimate of the time left, at the pace so far. Work that stops after
 * `budgetSeconds` has no more than the rest of those. `now` gives milliseconds.
 */
export function withTimeLeft(
  report: (progress: Progress) => void,
  { budgetSeconds = Number.POSITIVE_INFINITY, now = () => performance.now() } = {},
): (progress: Progress) => void {
  const deadline = now() / 1000 + budgetSeconds;
  let first: { time: number; done: number } | undefined;
  return (progress) => {
    const { done, total } = progress;
    if (done === undefined || !total) return report(progress);
    const time = now() / 1000;
    if (!first || done < first.done) first = { time, done };
    const [seconds, gained] = [time - first.time, done - first.done];
    if (seconds < SETTLING_SECONDS || gained === 0 || done >= total) return report(progress);
    const estimate = Math.min(((total - done) * seconds) / gained, deadline - time);
    report({ ...progress, secondsLeft: Math.max(Math.ceil(estimate), 0) });
  };
}
