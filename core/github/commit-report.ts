import { pageUrl } from '../protocol/page-urls.ts';
import type { Job, Run } from '../protocol/run.ts';

/** Why a commit has no run. */
export interface NoRunReason {
  message: string;
  /** The change itself brings the mistake. */
  inHead: boolean;
  /** The fault is the lab's, which goes on trying. */
  retrying?: boolean;
}

export interface ResultAcceptance {
  by: string;
  reason: string;
}

/** What GitHub is told about one run of one commit. */
export type CommitReport = {
  id: string;
  /** The commit that the checks belong to. */
  sha: string;
  /** Such as a conflict with the base branch. */
  notes: string[];
  /** Commands that give a clone the sources that were judged, where no one commit holds them. */
  checkout: string[];
  acceptance: ResultAcceptance | null;
  /** Another open pull request that has this commit for its head, and has not passed. */
  heldBy: number | null;
  /** The commit has an earlier report, whose verdict shows until this one is published. */
  follows: boolean;
  /** Where people reach the lab, if they can. */
  publicUrl: string | null;
} & ({ run: Run; problem: null } | { run: null; problem: NoRunReason });

/** The page that tells more of a run, or of one of its jobs. */
export function addressOf({ publicUrl, run }: CommitReport, job?: Job): string | null {
  if (!publicUrl || !run) return null;
  return job ? pageUrl(publicUrl, 'jobs', job.id) : pageUrl(publicUrl, 'runs', run.id);
}
