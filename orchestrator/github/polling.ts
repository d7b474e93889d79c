import { messageOf } from '../../core/errors.ts';
import { commandEvent } from '../../core/github/events.ts';
import { GithubPaused } from '../github-client/backoff.ts';
import type { RepositoryClient } from '../github-client/client.ts';
import type { Lab } from '../lab.ts';
import type { GithubRepository } from '../store/generated/client.ts';
import { forgetOldEvents, recordEvent } from './incoming-events.ts';
import { syncRepositories } from './installations.ts';

/** Each poll looks back over the end of the last, as clocks differ and lists lag. */
const OVERLAP_MS = 120_000;

/** The polling step: makes events of all that changed, whether or not a webhook told of it. */
export function pollGithub(lab: Lab): Promise<void> {
  const { db, github, log } = lab;
  const warn = (repository?: string) => (error: unknown) => {
    if (error instanceof GithubPaused) return;
    log.warn({ repository, reason: messageOf(error) }, 'Could not poll GitHub');
  };
  return lab.locks.unlessHeld('polling', async () => {
    await syncRepositories(lab).catch(warn());
    for (const repository of await db.githubRepository.findMany({ where: github.served })) {
      await pollRepository(lab, repository).catch(warn(repository.name));
    }
    await forgetOldEvents(lab);
  });
}

async function pollRepository(lab: Lab, repository: GithubRepository): Promise<void> {
  const { name, polledUntil } = repository;
  const client = await lab.github.repositoryClient(repository);
  const started = new Date(lab.github.now());
  const since = new Date(polledUntil.getTime() - OVERLAP_MS);
  await pollPulls(lab, client, since);
  await pollComments(lab, client, since);
  // One such event that waits is as good as many.
  const waiting = await lab.db.event.count({
    where: { repositoryName: name, id: { startsWith: 'branches/' }, dueAt: { not: null } },
  });
  const id = `branches/${name}/${started.toISOString()}`;
  if (!waiting) await recordEvent(lab, name, id, { kind: 'branches' });
  await lab.db.githubRepository.update({ where: { name }, data: { polledUntil: started } });
}

async function pollPulls(lab: Lab, client: RepositoryClient, since: Date): Promise<void> {
  const { name, rest, where } = client;
  const isFresh = (pull: { updated_at: string }): boolean => new Date(pull.updated_at) >= since;
  const pulls = await client.paginate(
    rest.pulls.list,
    { ...where, state: 'all', sort: 'updated', direction: 'desc', per_page: 50 },
    ({ data }, done) => {
      if (!data.every(isFresh)) done();
      return data.filter(isFresh);
    },
  );
  for (const { number, updated_at, head, state } of pulls.toReversed()) {
    const id = ['pull', name, number, updated_at, head.sha, state].join('/');
    await recordEvent(lab, name, id, { kind: 'pull', number });
  }
}

async function pollComments(lab: Lab, client: RepositoryClient, since: Date): Promise<void> {
  const comments = await client.paginate(client.rest.issues.listCommentsForRepo, {
    ...client.where,
    since: since.toISOString(),
    per_page: 100,
  });
  for (const comment of comments) {
    // Editing a comment gives no command: its text may be another's, and its time would mislead.
    if (comment.updated_at !== comment.created_at) continue;
    const number = /\/pull\/(\d+)#/.exec(comment.html_url)?.[1];
    const event = number && commandEvent(Number(number), { ...comment, id: Number(comment.id) });
    if (event) await recordEvent(lab, client.name, String(comment.id), event);
  }
}
