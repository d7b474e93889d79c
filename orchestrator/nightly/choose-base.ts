import type { FrozenRun } from '../../core/planning/job-spec.ts';
import type { PlannedJob } from '../../core/planning/jobs.ts';
import type { NightJobStart } from '../../core/planning/nightly-jobs.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import { shortId } from '../../core/text-format.ts';
import type { Lab } from '../lab.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import { sideOf } from '../repositories/commits.ts';
import type { Night } from '../store/generated/client.ts';
import { baselineOf } from './baselines.ts';

const FIRST_NIGHT =
  "A target's first night on a device is set against itself, so its failures are shown and blame nobody.";

interface Choice {
  sha: string;
  /** Why it is not the commit that one would expect. */
  note?: string;
}

/** Where a job of a night takes up from: its own last judged night, or its pinned reference. */
export async function startOf(
  lab: Lab,
  night: Night,
  run: FrozenRun,
  job: PlannedJob,
): Promise<NightJobStart & Pick<Choice, 'note'>> {
  const { history } = await lab.mirrors.open(night.repositoryName);
  const baseline = await baselineOf(lab.db, night.repositoryName, run, job);
  const tip = run.head.commit ?? '';
  const isTiming = suiteNamed(job.suite).kind === 'performance';
  const pinned = isTiming ? run.config.nightly.reference : undefined;
  const { sha, note } = pinned
    ? await asConfigured(history, pinned, tip)
    : await onBranch(history, night.base ?? baseline?.commit, tip);
  return {
    base: await sideOf(history, { sha, label: isTiming ? 'reference' : shortId(sha) }),
    seconds: baseline?.seconds ?? null,
    rotation: baseline?.rotation ?? 0,
    note: job.on ? note : undefined,
  };
}

async function asConfigured(history: CommitHistory, sha: string, tip: string): Promise<Choice> {
  if (await history.isAncestor(sha, tip)) return { sha };
  const note = `The reference ${shortId(sha)} is not in this branch's history, so a slowdown against it may be no commit's doing.`;
  return { sha, note };
}

/** What a dropped commit fixed would look like a regression, with no commit left to blame. */
async function onBranch(
  history: CommitHistory,
  sha: string | undefined,
  tip: string,
): Promise<Choice> {
  if (!sha) return { sha: tip, note: FIRST_NIGHT };
  if (!(await history.find(sha))) {
    const note = `The lab no longer has ${shortId(sha)}, an earlier night's commit, so comparisons with it start anew.`;
    return { sha: tip, note };
  }
  const shared = await history.mergeBase(sha, tip);
  if (shared === sha) return { sha };
  const dropped = `${shortId(sha)}, an earlier night's commit, is not in this branch's history, as after a force-push.`;
  return shared
    ? {
        sha: shared,
        note: `${dropped} ${shortId(shared)}, the last that both share, takes its place.`,
      }
    : { sha: tip, note: `${dropped} The two share no commit, so comparisons start anew.` };
}
