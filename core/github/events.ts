import * as z from 'zod';
import { objectIdSchema } from '../protocol/job.ts';
import { repositoryNameSchema } from '../protocol/run.ts';
import { findCommand } from './comment-command.ts';

const number = z.int32().positive();

/**
 * What a delivery or a poll asks the lab to look at. The state itself is read when its turn comes,
 * so events may repeat and arrive in any order.
 */
export const eventSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('pull'),
    number,
    /** Who brought this commit to the pull request, which no later request would tell. */
    push: z.object({ sha: objectIdSchema, by: z.string() }).optional(),
  }),
  z.object({ kind: z.literal('branches') }),
  z.object({
    kind: z.literal('command'),
    number,
    commentId: z.int(),
    line: z.string(),
    by: z.string(),
    at: z.iso.datetime({ offset: true }),
  }),
  z.object({
    kind: z.literal('button'),
    action: z.enum(['rerun', 'approve']),
    sha: objectIdSchema,
    /** The `external_id` of the check, unless the whole suite was meant. */
    check: z.string().optional(),
    by: z.string(),
    /** It was pressed on the dashboard, and `by` names one of the lab's tokens. */
    withToken: z.boolean().optional(),
  }),
]);
export type GithubEvent = z.infer<typeof eventSchema>;
export type GithubEventOf<Kind> = Extract<GithubEvent, { kind: Kind }>;

const user = z.object({ login: z.string(), type: z.string().optional() });

/** A repository as GitHub describes it, in a list or in a delivery. */
export const listedRepositorySchema = z.object({
  id: z.int(),
  full_name: repositoryNameSchema,
  default_branch: z.string(),
  private: z.boolean().optional(),
});
export type ListedRepository = z.infer<typeof listedRepositorySchema>;

/** Where an event comes from. A delivery without these concerns no repository of the App's. */
export const originSchema = z.object({
  repository: listedRepositorySchema,
  installation: z.object({ id: z.int() }),
});

const commentSchema = z.object({
  id: z.int(),
  body: z.string().nullish(),
  user: user.nullable(),
  created_at: z.iso.datetime({ offset: true }),
});

/** The event of a comment on a pull request, if it holds a command. */
export function commandEvent(
  pull: number,
  { id, body, user: author, created_at: at }: z.infer<typeof commentSchema>,
): GithubEvent | null {
  const line = findCommand(body ?? '');
  if (line === null || !author || author.type === 'Bot') return null;
  return { kind: 'command', number: pull, commentId: id, line, by: author.login, at };
}

const acted = z.object({ action: z.string(), sender: user });

const head = z.object({ sha: objectIdSchema, repo: z.object({ full_name: z.string() }).nullish() });

const pullRequest = acted
  .extend({ pull_request: z.object({ number, head }) })
  .transform(({ action, sender, pull_request: pull }): GithubEvent | null => {
    const look = { kind: 'pull', number: pull.number } as const;
    if (['reopened', 'edited', 'closed'].includes(action)) return look;
    if (action !== 'opened' && action !== 'synchronize') return null;
    // Anyone can open a pull request of someone else's branch.
    const ownsHead = pull.head.repo?.full_name.startsWith(`${sender.login}/`);
    if (action === 'opened' && !ownsHead) return look;
    return { ...look, push: { sha: pull.head.sha, by: sender.login } };
  });

const issueComment = acted
  .extend({
    issue: z.object({ number, pull_request: z.unknown().optional() }),
    comment: commentSchema,
  })
  .transform(({ action, issue, comment }) =>
    action === 'created' && issue.pull_request ? commandEvent(issue.number, comment) : null,
  );

const mergeGroup = acted.transform((): GithubEvent => ({ kind: 'branches' }));

const push = z
  .object({ ref: z.string() })
  .transform(({ ref }): GithubEvent | null =>
    ref.startsWith('refs/heads/') ? { kind: 'branches' } : null,
  );

const checkRun = acted
  .extend({
    check_run: z.object({ head_sha: objectIdSchema, external_id: z.string() }),
    requested_action: z.object({ identifier: z.string() }).nullish(),
  })
  .transform(({ action, sender, check_run: check, requested_action }): GithubEvent | null => {
    const pressed = { sha: check.head_sha, check: check.external_id, by: sender.login };
    if (action === 'rerequested') return { kind: 'button', action: 'rerun', ...pressed };
    if (requested_action?.identifier !== 'approve') return null;
    return { kind: 'button', action: 'approve', ...pressed };
  });

const checkSuite = acted
  .extend({ check_suite: z.object({ head_sha: objectIdSchema }) })
  .transform(({ action, sender, check_suite: suite }): GithubEvent | null => {
    if (action !== 'rerequested') return null;
    return { kind: 'button', action: 'rerun', sha: suite.head_sha, by: sender.login };
  });

/** Taking the delivery is what counts, since the lab notes a repository's name and privacy from each. */
const repositoryChange = acted.transform(({ action }): GithubEvent | null =>
  ['privatized', 'renamed', 'transferred'].includes(action) ? { kind: 'branches' } : null,
);

/** From each webhook that the App subscribes to, to its event, or to null if it asks nothing. */
export const WEBHOOKS = new Map<string, z.ZodType<GithubEvent | null>>([
  ['pull_request', pullRequest],
  ['issue_comment', issueComment],
  ['merge_group', mergeGroup],
  ['push', push],
  ['check_run', checkRun],
  ['check_suite', checkSuite],
  ['repository', repositoryChange],
]);
