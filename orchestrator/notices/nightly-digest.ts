import { backoffMs } from '../../core/github/rate-limits.ts';
import { digestOfAbsence, digestOfNight } from '../../core/notices/digest.ts';
import type { Night } from '../../core/protocol/night.ts';
import type { Lab } from '../lab.ts';
import { findNights } from '../nightly/describe-nights.ts';
import { later } from '../store/database.ts';
import type { NightDigest, Prisma } from '../store/generated/client.ts';
import { outcomeOf } from './night-outcome.ts';

/** A night that can't start for this long is reported, though it may yet run. */
const LATE_SECONDS = 3 * 3600;

/** How often a night that has ended is looked at while its bisections run. */
const RECHECK_SECONDS = 15;

/** These tries span a day. */
const MAX_FAILURES = 150;

/** The nights that have ended, or are late, and that the digest may still have to report. */
function unreportedNights(now: Date): Prisma.NightWhereInput {
  const ready = { done: false, OR: [{ retryAt: null }, { retryAt: { lte: now } }] };
  const ended: Prisma.NightWhereInput[] = [
    { state: { in: ['missed', 'failed'] } },
    { run: { state: { in: ['done', 'cancelled'] } } },
  ];
  const late = {
    state: 'due',
    reason: { not: null },
    dueAt: { lte: later(now, -LATE_SECONDS) },
  } as const;
  return {
    AND: [
      { OR: [{ digest: null }, { digest: ready }] },
      { OR: [...ended, { ...late, NOT: { digest: { late: true } } }] },
    ],
  };
}

export async function requestDigests({ db, now, send }: Lab): Promise<void> {
  const nights = await db.night.groupBy({
    by: ['repositoryName'],
    where: unreportedNights(new Date(now())),
  });
  for (const { repositoryName } of nights) send('digests', repositoryName);
}

/** The digests step: posts a repository's nights to the webhook, unless they found nothing. */
export function sendDigests(lab: Lab, repositoryName: string): Promise<void> {
  return lab.locks.unlessHeld(`digests ${repositoryName}`, async () => {
    const now = new Date(lab.now());
    const nights = await findNights(lab.db, { repositoryName, ...unreportedNights(now) });
    // A webhook that is set later must not be told of all the nights before it.
    if (!lab.settings.digestUrl) return deliver(lab, nights, null);

    const ran = nights.filter(({ runId }) => runId !== null);
    const absent = nights.filter(({ runId }) => runId === null);
    if (absent.length > 0) await deliver(lab, absent, digestOfAbsence(repositoryName, absent));
    for (const night of ran) {
      const outcome = await outcomeOf(lab.db, night);
      if (!outcome) {
        await saveDigest(lab, night, { retryAt: later(now, RECHECK_SECONDS) });
        continue;
      }
      // Whoever cancels a night that a person started needs no telling, unless it found something.
      const isMissed = night.state === 'cancelled' && night.schedule !== null;
      const quiet = isMissed ? digestOfAbsence(repositoryName, [night]) : null;
      await deliver(lab, [night], digestOfNight(outcome, lab.github.settings.publicUrl) ?? quiet);
    }
  });
}

/** A message is sent before it is noted, so a crash in between repeats it, and loses none. */
async function deliver(lab: Lab, nights: Night[], text: string | null): Promise<void> {
  const { digestUrl } = lab.settings;
  const failure = text && digestUrl ? await postMessage(digestUrl, text, lab.stopping) : null;
  if (failure)
    lab.log.warn({ reason: failure.reason }, "The digest's webhook did not take a message");
  for (const night of nights) {
    if (failure && (await scheduleRetry(lab, night, failure))) continue;
    await saveDigest(lab, night, night.state === 'due' ? { late: true } : { done: true });
  }
}

/** False when the message has been tried often enough. */
async function scheduleRetry(lab: Lab, night: Night, { waitMs }: Undelivered): Promise<boolean> {
  const failures = (await saveDigest(lab, night, {})).failures + 1;
  const retryAt = new Date(lab.now() + Math.max(backoffMs(failures), waitMs));
  await saveDigest(lab, night, { failures, retryAt });
  return failures < MAX_FAILURES;
}

function saveDigest(
  { db }: Lab,
  { id: nightId }: Night,
  data: Partial<NightDigest>,
): Promise<NightDigest> {
  return db.nightDigest.upsert({ where: { nightId }, create: { nightId, ...data }, update: data });
}

const TIMEOUT_MS = 15_000;
const MAX_WAIT_MS = 3600_000;

/** Why a message was not taken. It never holds the webhook's address, which is a secret. */
interface Undelivered {
  reason: string;
  /** How long the receiver asked to be left alone. */
  waitMs: number;
}

/** Posts a message to a Slack-compatible webhook. Null means that it was taken. */
async function postMessage(
  url: string,
  text: string,
  stopping: AbortSignal,
): Promise<Undelivered | null> {
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ text, unfurl_links: false }),
      // A redirect may lead to a page, whose 200 would pass for success.
      redirect: 'manual',
      signal: AbortSignal.any([stopping, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    await response.body?.cancel();
    if (response.ok) return null;
    const asked = Number(response.headers.get('retry-after')) * 1000;
    const waitMs = Math.min(asked || 0, MAX_WAIT_MS);
    return { reason: `It answered ${response.status}.`, waitMs };
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    return { reason: `It did not answer (${cause?.code ?? name}).`, waitMs: 0 };
  }
}
