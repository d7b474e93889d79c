import { judgeJob } from '../../core/suites/judge.ts';
import { namesOfSuitesThat } from '../../core/suites/registry.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { hasPeer } from '../health/second-opinions.ts';
import { wasOverruled } from '../health/strikes.ts';
import type { Lab } from '../lab.ts';
import { type Database, databaseTime, later } from '../store/database.ts';
import { loadEvidence } from '../store/evidence.ts';
import { Prisma } from '../store/generated/client.ts';
import { storable } from '../store/storable.ts';

/** Each glance judges all the evidence anew, which takes a while with a full suite. */
const GLANCE_SECONDS = 10;

/** The running attempts that have no regression yet, and have new evidence. */
function worthAGlance(db: Database): Prisma.AttemptWhereInput {
  return {
    ending: null,
    isAside: false,
    earlyResult: { equals: Prisma.DbNull },
    evidenceBytes: { gt: db.attempt.fields.glancedBytes },
    task: { job: { suite: { in: namesOfSuitesThat((suite) => suite.givesEarlyVerdict) } } },
  };
}

/** Runs from GitHub are looked at regularly, and others only when their agent reports a first red. */
export async function requestEarlyVerdicts({ db, send }: Lab): Promise<void> {
  const longAgo = later(await databaseTime(db), -GLANCE_SECONDS);
  const where = {
    AND: worthAGlance(db),
    OR: [{ glancedAt: null }, { glancedAt: { lte: longAgo } }],
    task: { job: { run: { report: { isNot: null } } } },
  };
  for (const { id } of await db.attempt.findMany({ where, select: { id: true } })) {
    send('glancing', id);
  }
}

/** The glancing step: judges a running attempt, so that a confirmed regression is told at once. */
export async function judgeEarly({ db }: Lab, id: string): Promise<void> {
  const attempt = await db.attempt.findFirst({
    where: { id, ...worthAGlance(db) },
    include: { task: { select: { job: { select: { spec: true } } } } },
  });
  if (!attempt) return;
  // First, so that evidence which can't be judged is not tried again and again.
  const glance = { glancedAt: await databaseTime(db), glancedBytes: attempt.evidenceBytes };
  await db.attempt.update({ where: { id }, data: glance });
  const spec = jobSpecSchema.parse(attempt.task.job.spec);
  const { result } = judgeJob(spec, await loadEvidence(db, id));
  // Where a peer can be asked, a red waits for its answer.
  if (result.verdict !== 'regression' || (await hasPeer(db, attempt))) return;
  if (await wasOverruled(db, attempt)) return;
  const earlyResult = storable({ ...result, changes: [] });
  await db.attempt.update({ where: { id }, data: { earlyResult } });
}
