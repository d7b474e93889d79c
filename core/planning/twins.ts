import type { Config, Target } from '../config/config.ts';
import { InputError } from '../errors.ts';
import { type ChosenTwin, NEVER_TIMED } from '../layer/twin.ts';
import { suiteNamed } from '../suites/registry.ts';
import type { RunOptions } from '../suites/run-options.ts';

/** The run's own twin replaces the target's. */
export function twinOf(target: Target, config: Config, options: RunOptions): ChosenTwin | null {
  if (options.twin) return options.twin;
  if (target.twin === undefined) return null;
  const twin = config.twins.find(({ source }) => source === target.twin);
  if (!twin) throw new TypeError(`The twin of target ${target.name} was never read.`);
  return twin;
}

export function suitesOf(target: Target, options: RunOptions): Target['suites'] {
  return [...new Set((!target.variant && options.suites) || target.suites)];
}

export function isTimedTwin(target: Target, suite: string, options: RunOptions): boolean {
  return !suiteNamed(suite).runsUnderTwin && (options.twin ?? target.twin) !== undefined;
}

/** Such a run would have no job. */
export function refuseOnlyTimedTwins(targets: Target[], options: RunOptions): void {
  const hasWork = (target: Target): boolean =>
    suitesOf(target, options).some((suite) => !isTimedTwin(target, suite, options));
  if (!targets.some(hasWork)) throw new InputError(NEVER_TIMED);
}
