import { nightRequestSchema } from '../../core/api/requests.ts';
import { instantsDue } from '../../core/config/schedule.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import { followedRepositories } from '../repositories/upstream.ts';
import { later } from '../store/database.ts';
import type { Night, Prisma } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';
import { lockRepository } from '../store/transaction-locks.ts';
import { isStale, refreshSchedule } from './schedules.ts';
import { refuseOverlap, startNight } from './start-night.ts';

/** After this long, the job scheduler's message is taken for lost. */
const GRACE_SECONDS = 30;

/** The nights step: brings a repository's nights and schedule up to the present. */
export async function runSchedule(lab: Lab, repositoryName: string): Promise<void> {
  if (lab.settings.unlisted) return;
  // The database would keep it to one night anyway. This saves each process fetching the branch.
  await lab.locks.unlessHeld(`nights ${repositoryName}`, async () => {
    await recordDueNights(lab, repositoryName);
    const schedule = await lab.db.schedule.findUnique({ where: { repositoryName } });
    if (!schedule || isStale(schedule, new Date(lab.now()))) {
      await refreshSchedule(lab, repositoryName);
    }
    await startDueNight(lab, repositoryName);
  });
}

export async function reconcileNights(lab: Lab): Promise<void> {
  const { db, send } = lab;
  const now = new Date(lab.now());
  const needStep = new Set(await followedRepositories(lab));
  for (const schedule of await db.schedule.findMany()) {
    const isOverdue = schedule.nextAt && later(schedule.nextAt, GRACE_SECONDS) <= now;
    if (isOverdue || isStale(schedule, now)) needStep.add(schedule.repositoryName);
    else needStep.delete(schedule.repositoryName);
  }
  const waiting = await db.night.findMany({ where: readyToStart(now) });
  for (const { repositoryName } of waiting) needStep.add(repositoryName);
  for (const name of needStep) send('nights', name);
}

const RETRY_SECONDS = 60;

/** The reason of a night that was never tried. */
const LAB_WAS_DOWN = 'The lab was down from before this night until the next was due.';

/** Adds a Night for each scheduled time that has passed. All but the latest count as missed. */
async function recordDueNights({ db, now }: Lab, repositoryName: string): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockRepository(tx, repositoryName);
    const where = { repositoryName };
    const schedule = await tx.schedule.findUnique({ where });
    if (!schedule?.nextAt) return;
    const { due, next } = instantsDue(schedule, schedule.nextAt, new Date(now()));
    const latest = due.at(-1);
    if (!latest) return;
    const data = due.map(({ line, at }) => ({ ...where, schedule: line, dueAt: at }));
    await tx.night.createMany({ data, skipDuplicates: true });
    const overtaken = { ...where, state: 'due', dueAt: { lt: latest.at } } as const;
    await tx.night.updateMany({
      where: { ...overtaken, reason: null },
      data: { reason: LAB_WAS_DOWN },
    });
    await tx.night.updateMany({ where: overtaken, data: { state: 'missed' } });
    await tx.schedule.update({ where, data: { nextAt: next } });
  });
}

function readyToStart(now: Date): Prisma.NightWhereInput {
  return { state: 'due', OR: [{ retryAt: null }, { retryAt: { lte: now } }] };
}

/** Starts the night that is due, if there is one, or says in its row why that can't be. */
async function startDueNight(lab: Lab, repositoryName: string): Promise<void> {
  const now = new Date(lab.now());
  const night = await lab.db.night.findFirst({ where: { repositoryName, ...readyToStart(now) } });
  if (!night) return;
  try {
    await start(lab, night);
  } catch (error) {
    // An error that a person must fix is final. Any other is retried until the next night is due.
    const outcome =
      error instanceof InputError
        ? { state: 'failed' as const }
        : { retryAt: later(now, RETRY_SECONDS) };
    const reason = storable(messageOf(error));
    await lab.db.night.updateMany({
      where: { id: night.id, state: 'due' },
      data: { ...outcome, reason },
    });
    lab.log.warn({ repository: repositoryName, reason }, 'A night could not start');
  }
}

async function start(lab: Lab, { id, repositoryName }: Night): Promise<void> {
  // Checked again when the run is stored. Asking now saves a fetch each minute.
  await refuseOverlap(lab.db, repositoryName);
  await startNight(lab, repositoryName, nightRequestSchema.parse({}), async (tx, started) => {
    const data = { ...started, reason: null };
    const { count } = await tx.night.updateMany({ where: { id, state: 'due' }, data });
    if (count === 0) throw new RequestRefusal(409, 'The night is no longer due.');
  });
}
