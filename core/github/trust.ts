import type { Config } from '../config/config.ts';

export interface Contributor {
  login: string;
  canWrite: boolean;
}

/** Who wrote, pushed and approved one commit of a pull request. */
export interface CommitProvenance {
  author: Contributor;
  /** Null when GitHub did not say. */
  pusher: Contributor | null;
  /** Only people with write access can push to a branch that is not in a fork. */
  fromFork: boolean;
  /** Someone with write access approved this very commit. */
  approved: boolean;
}

export type CommitAdmission = 'trusted' | 'untrusted' | 'awaiting-approval';

function bothOf(
  { author, pusher, fromFork }: CommitProvenance,
  holds: (person: Contributor) => boolean,
): boolean {
  return holds(author) && (pusher ? holds(pusher) : !fromFork);
}

export function isTrusted(provenance: CommitProvenance): boolean {
  return bothOf(provenance, ({ canWrite }) => canWrite);
}

/** Approval and the policy let an outsider's commit run. Neither makes it trusted. */
export function admit(provenance: CommitProvenance, policy: Config['trust']): CommitAdmission {
  if (isTrusted(provenance)) return 'trusted';
  const allowed = bothOf(provenance, ({ login, canWrite }) => {
    return canWrite || policy.allow.includes(login.toLowerCase());
  });
  const runs = provenance.approved || allowed || policy.approval === 'never';
  return runs ? 'untrusted' : 'awaiting-approval';
}

/** Unlike any other branch, those of the merge queue may hold an outsider's code. */
export function isQueueBranch(branch: string): boolean {
  return branch.startsWith('gh-readonly-queue/');
}

/** Time to notice that a commit has replaced the one that was reviewed. */
const NOTICE_MS = 60_000;

export interface SeenCommit {
  sha: string;
  seenAt: Date;
  /** The pull request had another head before. */
  replacesAnother: boolean;
}

/**
 * Whether a comment can only have meant this commit. It names none, or a few digits that can be
 * forged, so the commit must have been there when the comment was written.
 */
export function surelyMeans(comment: { sha: string; at: Date }, commit: SeenCommit): boolean {
  if (comment.sha === commit.sha) return true;
  if (!commit.sha.startsWith(comment.sha)) return false;
  // GitHub cuts its times to whole seconds.
  const age = comment.at.getTime() + 999 - commit.seenAt.getTime();
  return age >= (commit.replacesAnother ? NOTICE_MS : 0);
}
