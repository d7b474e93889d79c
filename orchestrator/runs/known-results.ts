import { blendDurations, type Durations, durationsSchema } from '../../core/engine/durations.ts';
import { type Dispatch, dispatchSchema } from '../../core/layer/evidence.ts';
import type { LearntFacts } from '../../core/planning/job-spec.ts';
import type { PlannedJob } from '../../core/planning/jobs.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import type { Noise } from '../../core/statistics/noise.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import { selectRows } from '../store/bulk.ts';
import type { Transaction } from '../store/database.ts';
import { type Job, type KnownResult, Prisma } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';

export type KnownResultKey = Pick<KnownResult, 'repositoryName' | 'target' | 'lineage'>;

/** Each suite has its own row, since it removes from the row the cases that it does not have. */
export function knownResultTarget(target: string, suite: string): string {
  return suite === DEFAULT_SUITE ? target : `${target} ${suite}`;
}

export async function saveKnownResult(
  tx: Transaction,
  key: KnownResultKey,
  data: Pick<Prisma.KnownResultCreateInput, 'dispatched' | 'durations' | 'sharedFailures'>,
): Promise<void> {
  await tx.knownResult.upsert({
    where: { repositoryName_target_lineage: key },
    create: { ...key, ...data },
    update: data,
    // Prisma would read the whole row back, with its thousands of cases.
    select: { target: true },
  });
}

/** What earlier jobs of this repository, target and class taught the lab. */
export async function knownResultsFor(
  tx: Transaction,
  repositoryName: string,
  { target, suite, on }: PlannedJob,
): Promise<LearntFacts> {
  if (!on) return { recheckOnBase: [], workers: null };
  const [known] = await selectRows<Pick<KnownResult, 'recheckOnBase' | 'dispatched'>>(
    tx,
    Prisma.sql`
      SELECT "recheckOnBase", dispatched FROM "KnownResult"
      WHERE "repositoryName" = ${repositoryName} AND target = ${knownResultTarget(target.name, suite)}
        AND lineage = ${on.lineage}`,
  );
  const deviceClass = await tx.deviceClass.findUnique({ where: { name: on.class } });
  const cases =
    suiteNamed(suite).kind === 'performance'
      ? await tx.caseNoise.findMany({ where: { class: on.class } })
      : [];
  return {
    recheckOnBase: known?.recheckOnBase ?? [],
    dispatchedLastNight: dispatchSchema.array().parse(known?.dispatched ?? []),
    workers: deviceClass?.workers ?? null,
    noise: Object.fromEntries(cases.map(({ name, spread, weight }) => [name, { spread, weight }])),
  };
}

export async function rememberFailures(
  tx: Transaction,
  repositoryName: string,
  { target, suite, lineage }: Job,
  cases: string[] | undefined,
): Promise<void> {
  if (lineage === null || !cases) return;
  // The cases are thousands, which go faster as one JSON value, and seldom change.
  await tx.$executeRaw`
    INSERT INTO "KnownResult" AS known ("repositoryName", target, lineage, "recheckOnBase")
    VALUES (${repositoryName}, ${knownResultTarget(target, suite)}, ${lineage},
      ARRAY(SELECT json_array_elements_text(${JSON.stringify(storable(cases))}::json)))
    ON CONFLICT ("repositoryName", target, lineage)
    DO UPDATE SET "recheckOnBase" = excluded."recheckOnBase"
    WHERE known."recheckOnBase" IS DISTINCT FROM excluded."recheckOnBase"`;
}

export async function rememberDispatches(
  tx: Transaction,
  repositoryName: string,
  { target, lineage }: Job,
  dispatches: Dispatch[] | undefined,
): Promise<void> {
  if (lineage === null || !dispatches) return;
  await saveKnownResult(
    tx,
    { repositoryName, target, lineage },
    { dispatched: storable(dispatches) },
  );
}

export async function recallDurations(
  tx: Transaction,
  repositoryName: string,
  { target, lineage }: { target: string; lineage: string },
): Promise<Durations> {
  const known = await tx.knownResult.findFirst({
    where: { repositoryName, target, lineage },
    select: { durations: true },
  });
  return durationsSchema.parse(known?.durations ?? {});
}

export async function rememberDurations(
  tx: Transaction,
  repositoryName: string,
  { target, lineage }: Job,
  latest: Durations = {},
): Promise<void> {
  if (lineage === null || Object.keys(latest).length === 0) return;
  const key = { repositoryName, target, lineage };
  const all = blendDurations(await recallDurations(tx, repositoryName, key), latest);
  const durations = Object.fromEntries(storable(Object.entries(all)));
  await saveKnownResult(tx, key, { durations });
}

export async function rememberWorkers(
  tx: Transaction,
  { class: name }: Job,
  workers: number | null = null,
): Promise<void> {
  if (name === null || workers === null) return;
  await tx.deviceClass.upsert({ where: { name }, create: { name, workers }, update: { workers } });
}

export async function rememberNoise(
  tx: Transaction,
  job: Job,
  noise: Record<string, Noise> = {},
): Promise<void> {
  if (job.class === null) return;
  const rows = Object.entries(noise).map(([name, known]) => ({ class: job.class, name, ...known }));
  if (rows.length === 0) return;
  // In the order of their names, so that two jobs which end together can't wait for each other.
  await tx.$executeRaw`
    INSERT INTO "CaseNoise"
    SELECT DISTINCT ON (name) *
    FROM json_populate_recordset(NULL::"CaseNoise", ${JSON.stringify(storable(rows))}::json)
    ORDER BY name
    ON CONFLICT (class, name) DO UPDATE SET spread = EXCLUDED.spread, weight = EXCLUDED.weight`;
}
