import { type Annotation, lineAfter } from '../../../core/github/annotations.ts';
import { type GithubCheck, renderCheck } from '../../../core/github/checks.ts';
import { COMMENT_MARKER, type PullComment, renderComment } from '../../../core/github/comment.ts';
import type { CommitReport } from '../../../core/github/commit-report.ts';
import type { WriteUrgency } from '../../../core/github/rate-limits.ts';
import type { RepositoryClient } from '../../github-client/client.ts';
import type { CommitHistory } from '../../mirrors/commit-history.ts';

/** What GitHub has of a post, which is a check or the lab's comment. */
export interface PostOnGithub {
  remoteId: bigint | null;
  annotated: boolean;
}

const ABSENT: PostOnGithub = { remoteId: null, annotated: false };

/** Writes one check or comment. */
export interface PostWriter {
  /** Equal content needs no write. */
  content: string;
  /** Looks for the post, after a write that GitHub may have taken without saying so. */
  find: () => Promise<PostOnGithub>;
  /** Makes one request, which creates or updates. */
  send: (known: PostOnGithub) => Promise<PostOnGithub>;
}

/** Counts a request against the installation's allowance. It is called just before each. */
export type CountRequest = () => Promise<void>;

/** A write that is due. */
export interface PendingWrite {
  urgency: WriteUrgency;
  make: (countRequest: CountRequest) => Promise<void>;
  /** Notes that making it failed, and when to try again. */
  scheduleRetry: (error: unknown) => Promise<void>;
}

export function checkWriter(
  client: RepositoryClient,
  history: CommitHistory,
  key: string,
  check: GithubCheck,
): PostWriter {
  const { rest, where } = client;
  const body = renderCheck(check);
  const { name, report } = check;
  return {
    content: JSON.stringify(body),

    async find() {
      const query = { ref: report.sha, check_name: name, filter: 'all', per_page: 100 } as const;
      const { data } = await rest.checks.listForRef({ ...where, ...query });
      const found = data.check_runs.find(({ external_id }) => external_id === key);
      if (!found) return ABSENT;
      return { remoteId: BigInt(found.id), annotated: found.output.annotations_count > 0 };
    },

    async send({ remoteId, annotated }) {
      // GitHub adds a request's annotations to those that the check has.
      const annotations = annotated ? [] : await onHead(history, report, body.output.annotations);
      const request = { ...where, ...body, name, output: { ...body.output, annotations } };
      const { data } = await (remoteId === null
        ? rest.checks.create({ ...request, head_sha: report.sha, external_id: key })
        : rest.checks.update({ ...request, check_run_id: Number(remoteId) }));
      return { remoteId: BigInt(data.id), annotated: annotated || annotations.length > 0 };
    },
  };
}

/** The compiler counted the lines of the merge, and GitHub shows those of the pull request's head. */
async function onHead(
  history: CommitHistory,
  { run, sha }: CommitReport,
  annotations: Annotation[],
): Promise<Annotation[]> {
  if (!run || run.head.commit === sha) return annotations;
  const moved: Annotation[] = [];
  for (const annotation of annotations) {
    // A verdict must not be lost with the mirror.
    const diff = await history.diff(run.head.tree, sha, annotation.path).catch(() => '');
    const line = lineAfter(diff, annotation.start_line);
    moved.push({ ...annotation, start_line: line, end_line: line });
  }
  return moved;
}

export function commentWriter(
  { rest, paginate, where }: RepositoryClient,
  pull: number,
  comment: PullComment,
  appId: number | undefined,
): PostWriter {
  const body = renderComment(comment);
  const thread = { ...where, issue_number: pull };
  return {
    content: body,

    async find() {
      const comments = await paginate(rest.issues.listComments, { ...thread, per_page: 100 });
      // Anyone can copy the marker.
      const found = comments.find(
        (each) =>
          each.performed_via_github_app?.id === appId && each.body?.startsWith(COMMENT_MARKER),
      );
      return found ? { ...ABSENT, remoteId: BigInt(found.id) } : ABSENT;
    },

    async send({ remoteId }) {
      const { data } = await (remoteId === null
        ? rest.issues.createComment({ ...thread, body })
        : rest.issues.updateComment({ ...where, comment_id: Number(remoteId), body }));
      return { ...ABSENT, remoteId: BigInt(data.id) };
    },
  };
}
