import { gammaln } from 'simple-statistics';

export interface Rate {
  failures: number;
  runs: number;
}

function logChoose(n: number, k: number): number {
  return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1);
}

/** Fisher's one-sided exact test: the chance that `suspect` looks this much worse by luck. */
export function fisherWorse(suspect: Rate, control: Rate): number {
  const failures = suspect.failures + control.failures;
  const ways = logChoose(suspect.runs + control.runs, failures);
  let chance = 0;
  for (let share = suspect.failures; share <= Math.min(failures, suspect.runs); share++) {
    chance += Math.exp(
      logChoose(suspect.runs, share) + logChoose(control.runs, failures - share) - ways,
    );
  }
  return Math.min(chance, 1);
}
