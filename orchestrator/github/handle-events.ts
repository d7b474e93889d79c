import { LabError, messageOf } from '../../core/errors.ts';
import { eventSchema, type GithubEvent } from '../../core/github/events.ts';
import { backoffMs } from '../../core/github/pacing.ts';
import { Paused, statusOf } from '../github-client/backoff.ts';
import type { Access } from '../github-client/client.ts';
import type { Lab } from '../lab.ts';
import type { Event } from '../store/generated/client.ts';
import { lookAtBranches } from './branches.ts';
import { pressButton } from './check-buttons.ts';
import { obeyCommand } from './comment-commands.ts';
import { lookAtPull, reportDelay } from './pull-requests.ts';

/** The events step. A repository's events take turns, so no two of them start the same run. */
export function handleEvents(lab: Lab, repositoryName: string): Promise<void> {
  const { db, github } = lab;
  return lab.locks.unlessHeld(`events/${repositoryName}`, async () => {
    const events = await db.event.findMany({
      where: { repositoryName, repository: github.served, dueAt: { lte: new Date(github.now()) } },
      orderBy: { position: 'asc' },
      include: { repository: true },
    });
    for (const event of events) {
      try {
        await handleOrTell(lab, await github.access(event.repository), event);
        await db.event.update({ where: { id: event.id }, data: { dueAt: null } });
        lab.send('publishing', String(event.repository.installationId));
      } catch (error) {
        if (error instanceof Paused) return;
        await putOff(lab, event, error);
      }
    }
  });
}

/** About two minutes of trying, which most faults do not outlast. */
const FAILURES_IN_SILENCE = 7;

async function handleOrTell(lab: Lab, access: Access, { content, failures }: Event): Promise<void> {
  const event = eventSchema.parse(content);
  try {
    await handle(lab, access, event);
  } catch (error) {
    if (error instanceof LabError && event.kind === 'pull' && failures >= FAILURES_IN_SILENCE) {
      await reportDelay(lab, access, event.number, error.message);
    }
    throw error;
  }
}

async function handle(lab: Lab, access: Access, event: GithubEvent): Promise<void> {
  switch (event.kind) {
    case 'pull':
      await lookAtPull(lab, access, event.number);
      return;
    case 'branches':
      return lookAtBranches(lab, access);
    case 'command':
      return obeyCommand(lab, access, event);
    case 'button':
      return pressButton(lab, access, event);
  }
}

/** A new pull request may be unknown to the API for a moment. After that, a 404 is for good. */
const TRIES_WHEN_UNKNOWN = 5;

async function putOff({ db, github, log }: Lab, event: Event, error: unknown): Promise<void> {
  const failures = event.failures + 1;
  const hopeless = statusOf(error) === 404 && failures >= TRIES_WHEN_UNKNOWN;
  const dueAt = hopeless ? null : new Date(github.now() + backoffMs(failures));
  const facts = { repository: event.repositoryName, event: event.id, reason: messageOf(error) };
  log.warn(facts, hopeless ? 'Dropped an event' : 'An event must wait');
  await db.event.update({ where: { id: event.id }, data: { failures, dueAt } });
}
