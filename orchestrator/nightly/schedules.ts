import { isDeepStrictEqual } from 'node:util';
import { nextInstant, type Timetable } from '../../core/config/schedule.ts';
import { messageOf } from '../../core/errors.ts';
import type { Lab } from '../lab.ts';
import { fetchTip, sideOf } from '../repositories/commits.ts';
import { configFor } from '../repositories/config.ts';
import { later } from '../store/database.ts';
import type { Schedule } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';

/** How soon an edit of the schedule takes effect. */
const REREAD_SECONDS = 300;

const NEVER: Timetable = { lines: [], timezone: 'UTC' };

export function isStale({ checkedAt }: Schedule, now: Date): boolean {
  return later(checkedAt, REREAD_SECONDS) <= now;
}

/** Reads a repository's schedule from its branch's tip, and hands it to the queue's job scheduler. */
export async function refreshSchedule(lab: Lab, repositoryName: string): Promise<void> {
  const { db } = lab;
  const where = { repositoryName };
  const stored = await db.schedule.findUnique({ where });
  const before = stored ? { lines: stored.lines, timezone: stored.timezone } : NEVER;
  let problem: string | null = null;
  // With the earlier lines in force, the next night fails with the reason, and is reported.
  const timetable = await readTimetable(lab, repositoryName).catch((error: unknown) => {
    problem = storable(messageOf(error));
    return before;
  });
  if (timetable) {
    const now = new Date(lab.now());
    const isEdited = !isDeepStrictEqual(timetable, before);
    const nextAt = isEdited ? nextInstant(timetable, now) : undefined;
    const data = { ...timetable, nextAt, checkedAt: now, problem };
    await db.repository.createMany({ data: { name: repositoryName }, skipDuplicates: true });
    await db.schedule.upsert({ where, create: { ...where, ...data }, update: data });
  } else await db.schedule.deleteMany({ where });
  // Even when nothing changed, since the queues may have lost all that they held.
  await lab.repeat('nights', repositoryName, timetable ?? NEVER);
}

/** Makes the next pass read the schedule again, as when the repository's remote has changed. */
export async function expireSchedule({ db, send }: Lab, repositoryName: string): Promise<void> {
  await db.schedule.updateMany({ where: { repositoryName }, data: { checkedAt: new Date(0) } });
  send('nights', repositoryName);
}

async function readTimetable(lab: Lab, repository: string): Promise<Timetable | null> {
  const tip = await fetchTip(lab, repository);
  if (!tip) return null;
  const { history } = await lab.mirrors.open(repository);
  const { nightly } = await configFor(lab, repository, await sideOf(history, tip), 'trusted');
  return { lines: nightly.schedule, timezone: nightly.timezone };
}
