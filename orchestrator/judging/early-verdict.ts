import { namesOfSuitesThat } from '../../core/suites/registry.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { wasOverruled } from '../health/strikes.ts';
import type { Lab } from '../lab.ts';
import { hasPeer } from '../runs/queued-tasks.ts';
import { type Database, databaseTime, later } from '../store/database.ts';
import { loadEvidence } from '../store/evidence.ts';
import { Prisma } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';

/** The least time between two early judgements. Each reads all of the attempt's evidence. */
const INTERVAL_SECONDS = 10;

/** The running attempts that have new evidence. */
function withNewEvidence(db: Database): Prisma.AttemptWhereInput {
  return {
    ending: null,
    isAside: false,
    evidenceBytes: { gt: db.attempt.fields.glancedBytes },
    task: { job: { suite: { in: namesOfSuitesThat((suite) => suite.givesEarlyVerdict) } } },
  };
}

/** Any run is judged early when its agent reports a red. One from GitHub also regularly, until then. */
export async function requestEarlyVerdicts({ db, send }: Lab): Promise<void> {
  const longAgo = later(await databaseTime(db), -INTERVAL_SECONDS);
  const where = {
    AND: withNewEvidence(db),
    earlyResult: { equals: Prisma.DbNull },
    OR: [{ glancedAt: null }, { glancedAt: { lte: longAgo } }],
    task: { job: { run: { report: { isNot: null } } } },
  };
  for (const { id } of await db.attempt.findMany({ where, select: { id: true } })) {
    send('glancing', id);
  }
}

/** The `glancing` step: judges a running attempt, so that a confirmed regression shows at once. */
export async function judgeEarly({ db, judge }: Lab, id: string): Promise<void> {
  const attempt = await db.attempt.findFirst({
    where: { id, ...withNewEvidence(db) },
    include: { task: { select: { job: { select: { spec: true } } } } },
  });
  if (!attempt) return;
  // First, so that evidence which can't be judged is not tried again and again.
  const data = { glancedAt: await databaseTime(db), glancedBytes: attempt.evidenceBytes };
  await db.attempt.update({ where: { id }, data });
  const spec = jobSpecSchema.parse(attempt.task.job.spec);
  const { result } = judge(spec, await loadEvidence(db, id));
  // Where a peer can be asked, a red waits for its answer.
  if (result.verdict !== 'regression' || (await hasPeer(db, attempt))) return;
  if (await wasOverruled(db, attempt)) return;
  const earlyResult = storable({ ...result, changes: [] });
  await db.attempt.update({ where: { id }, data: { earlyResult } });
}
