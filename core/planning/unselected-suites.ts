import { splitList } from '../cases/case.ts';
import { selectionMatcher } from '../cases/selection.ts';
import type { Config } from '../config/config.ts';
import type { Suite } from '../engine/suite.ts';
import { suiteNamed } from '../suites/registry.ts';
import type { RunOptions } from '../suites/run-options.ts';
import { policyOf } from './job-spec.ts';
import type { PlannedJob } from './jobs.ts';

/**
 * The jobs of one suite where `-o` or `-p` is meant for another. A suite with cases of its own
 * shares none with the rest, so they would build for nothing and leave the run unjudged.
 */
export function unselectedAmong(
  jobs: PlannedJob[],
  run: { config: Config; options: RunOptions },
): PlannedJob[] {
  const { selection } = run.options;
  const ownCasesOf = ({ suite }: PlannedJob): Suite['ownCases'] => suiteNamed(suite).ownCases;
  const apart = jobs.filter((job) => ownCasesOf(job) && job.target.suites.includes(job.suite));
  if (apart.length === 0 || (selection.ops ?? selection.params) === undefined) return [];
  const isSelected = selectionMatcher(selection);
  const entries = splitList(selection.ops ?? '');
  const namesOnlyThose =
    entries.length > 0 &&
    entries.every((entry) => apart.some((job) => ownCasesOf(job)?.isNamedBy(entry)));
  const unselected = jobs.filter((job) => {
    if (!apart.includes(job)) return namesOnlyThose && !ownCasesOf(job);
    const policy = policyOf(job, run, { seed: 0 });
    return !ownCasesOf(job)?.of(policy).some(isSelected);
  });
  return unselected.length < jobs.length ? unselected : [];
}
