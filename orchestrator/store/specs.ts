import type { JobSpec } from '../../core/engine/suite.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import type { Transaction } from './database.ts';
import { Prisma } from './generated/client.ts';

/** The cases to recheck on base may be thousands, and are then nearly all of a spec. */
const LEAN_SPEC = Prisma.sql`jsonb_set(spec, '{policy,recheckOnBase}', '[]', false)`;

/** A job's spec with no cases to recheck, for a reader that is not going to run it. */
export async function leanJobOf(
  db: Transaction,
  id: string,
): Promise<{ repository: string; spec: JobSpec } | null> {
  const [row] = await db.$queryRaw<{ repository: string; spec: unknown }[]>`
    SELECT "repositoryName" AS repository, ${LEAN_SPEC} AS spec
    FROM "Job" j JOIN "Run" r ON r.id = "runId" WHERE j.id = ${id}`;
  return row ? { ...row, spec: jobSpecSchema.parse(row.spec) } : null;
}

/** A repeat of a job needs its cases to recheck only if they led to a change. */
export async function dropRechecks(tx: Transaction, id: string): Promise<void> {
  await tx.$executeRaw`UPDATE "Job" SET spec = ${LEAN_SPEC} WHERE id = ${id}`;
}
