import { LabError, messageOf } from '../../core/errors.ts';
import { eventSchema, type GithubEvent } from '../../core/github/events.ts';
import { backoffMs } from '../../core/github/rate-limits.ts';
import { GithubPaused, statusOf } from '../github-client/backoff.ts';
import type { Lab } from '../lab.ts';
import type { Event } from '../store/generated/client.ts';
import { syncBranches } from './branches.ts';
import { handleButton } from './check-buttons.ts';
import { handleCommand } from './comment-commands.ts';
import type { EventContext } from './incoming-events.ts';
import { reportDelay, syncPull } from './pull-requests.ts';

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
        const client = await github.repositoryClient(event.repository);
        await handleOrReportDelay({ ...lab, client }, event);
        await db.event.update({ where: { id: event.id }, data: { dueAt: null } });
        lab.send('publishing', String(event.repository.installationId));
      } catch (error) {
        if (error instanceof GithubPaused) return;
        await scheduleRetry(lab, event, error);
      }
    }
  });
}

/** About two minutes of trying, which most faults do not outlast. */
const FAILURES_BEFORE_REPORT = 7;

async function handleOrReportDelay(lab: EventContext, { content, failures }: Event): Promise<void> {
  const event = eventSchema.parse(content);
  try {
    await handle(lab, event);
  } catch (error) {
    if (error instanceof LabError && event.kind === 'pull' && failures >= FAILURES_BEFORE_REPORT) {
      await reportDelay(lab, event.number, error.message);
    }
    throw error;
  }
}

async function handle(lab: EventContext, event: GithubEvent): Promise<void> {
  switch (event.kind) {
    case 'pull':
      await syncPull(lab, event.number);
      return;
    case 'branches':
      return syncBranches(lab);
    case 'command':
      return handleCommand(lab, event);
    case 'button':
      return handleButton(lab, event);
  }
}

/** A new pull request may be unknown to the API for a moment. After that, a 404 is for good. */
const TRIES_WHEN_UNKNOWN = 5;

async function scheduleRetry(
  { db, github, log }: Lab,
  event: Event,
  error: unknown,
): Promise<void> {
  const failures = event.failures + 1;
  const givesUp = statusOf(error) === 404 && failures >= TRIES_WHEN_UNKNOWN;
  const dueAt = givesUp ? null : new Date(github.now() + backoffMs(failures));
  const facts = { repository: event.repositoryName, event: event.id, reason: messageOf(error) };
  log.warn(facts, givesUp ? 'Dropped an event' : 'An event must wait');
  await db.event.update({ where: { id: event.id }, data: { failures, dueAt } });
}
