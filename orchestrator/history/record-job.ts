import { createHash } from 'node:crypto';
import type { JobSpec } from '../../core/engine/suite.ts';
import { type ObservedCases, observedCasesOf } from '../../core/history/case-transitions.ts';
import type { NightlyDiff, TrackNight } from '../../core/history/nightly-diff.ts';
import {
  measureReadings,
  type SeriesReading,
  timingReadings,
} from '../../core/history/series-readings.ts';
import { diffSeries } from '../../core/history/time-series.ts';
import { extentKey, isPartial, WHOLE } from '../../core/planning/nightly-baseline.ts';
import type { Environment } from '../../core/protocol/build-and-environment.ts';
import type { Explanation, JobResult } from '../../core/protocol/result.ts';
import { checksCases, suiteNamed } from '../../core/suites/registry.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { suiteSeconds } from '../runs/suite-time.ts';
import { insertRows } from '../store/bulk.ts';
import type { Transaction } from '../store/database.ts';
import type { Job, Point, Run, Track } from '../store/generated/client.ts';
import type { JobEnding } from '../store/results.ts';
import { storable } from '../store/storable-json.ts';
import { lockHistory } from '../store/transaction-locks.ts';
import { lookupOf, trackNightOf } from './data-points.ts';
import { recordCases } from './record-cases.ts';
import { recordSeries } from './record-series.ts';

/** Adds a night's job to history, in the transaction that ends it. */
export async function addToHistory(
  tx: Transaction,
  { id: jobId, run, target, lineage, ...job }: Job & { run: Run },
  { result, evidence }: JobEnding,
): Promise<void> {
  if (lineage === null || job.class === null) return;
  const spec = jobSpecSchema.parse(job.spec);
  const isWhole = extentKey(spec.suite, spec.policy) === WHOLE && result.verdict !== 'unjudged';
  // On a device that runs cases, the track's states are of running them.
  const isOnlyTraced = suiteNamed(spec.suite).executesNothing && !result.device?.compileOnly;
  await recordNightJob(tx, {
    repositoryName: run.repositoryName,
    runId: run.id,
    jobId,
    at: run.createdAt,
    target,
    lineage,
    class: job.class,
    spec,
    isPartial: isPartial(spec, result),
    result: storable(result),
    sightings: checksCases(spec) && !isOnlyTraced ? observedCasesOf(evidence) : null,
    seconds: isWhole ? await suiteSeconds(tx, jobId, evidence) : null,
  });
}

/** A judged job of a night. */
export interface NightJob
  extends Pick<Point, 'repositoryName' | 'runId' | 'jobId' | 'at' | 'class' | 'isPartial'>,
    Pick<Track, 'target' | 'lineage'> {
  spec: Pick<JobSpec, 'suite' | 'base' | 'head'>;
  result: JobResult;
  /** Null for `timing`, and where no case was computed. */
  sightings: ObservedCases | null;
  /** How long it held its devices, less its builds. Null unless it ran the whole suite. */
  seconds: number | null;
}

/** Adds a job to its track, and stores its diff. A track takes one job of a suite from a night. */
export async function recordNightJob(tx: Transaction, job: NightJob): Promise<void> {
  const { repositoryName, target, lineage, spec, result, sightings } = job;
  await lockHistory(tx, repositoryName);
  const key = { repositoryName, target, lineage };
  const track =
    (await tx.track.findUnique({ where: { repositoryName_target_lineage: key } })) ??
    (await tx.track.create({ data: { ...key, states: new Uint8Array() } }));
  const past = await tx.point.findMany({
    where: { trackId: track.id, suite: spec.suite },
    orderBy: { id: 'asc' },
  });
  if (past.some(({ runId }) => runId === job.runId)) return;

  const readings = readingsOf(job);
  const earlier = past.filter(({ tested }) => tested);
  const previous = earlier.at(-1);
  const tested = isMeasured(spec) ? readings.length > 0 : sightings !== null;
  const point = await createPoint(tx, job, { track, tested, previous });
  const pointOf = lookupOf([...past, point]);
  const { failing: failingCases, ...cases } = sightings
    ? await recordCases(tx, { track, point, earlier }, sightings, result.changes)
    : { worse: [], better: [], renamed: {}, failing: 0 };
  const movements = await recordSeries(tx, point, readings, pointOf);
  const series = diffSeries(movements, result.timings, pointOf);
  const worse = cases.worse.filter(({ now }) => now !== 'flaky').length + series.slower.length;
  const failing = failingCases + result.explanations.filter(isFailureOfNoCase).length;
  await tx.point.update({ where: { id: point.id }, data: { worse, failing } });

  const proposals = [...series.slower, ...series.slowerDevice, ...series.measures];
  const named = new Set([
    ...[...cases.worse, ...proposals].map(({ lastGood }) => lastGood),
    ...proposals.map(({ firstBad }) => firstBad),
  ]);
  const landmarks: Record<string, TrackNight> = {};
  for (const each of [...past, point].filter(({ jobId }) => named.has(jobId))) {
    landmarks[each.jobId] = await trackNightOf(tx, each);
  }
  const content: NightlyDiff = {
    repository: repositoryName,
    target,
    lineage,
    suite: spec.suite,
    tonight: await trackNightOf(tx, point),
    previous: previous ? await trackNightOf(tx, previous) : null,
    landmarks,
    build: buildChangeOf(result, past.findLast(({ built }) => built !== null)?.built),
    ...cases,
    ...series,
  };
  await insertRows(tx, 'PointNews', [{ pointId: point.id, content }]);
}

/** Such as a crash at exit. It fails only its first night, but history still counts it. */
function isFailureOfNoCase({ cases, change, finding }: Explanation): boolean {
  const stays = change === 'regressed' || change === 'pre-existing';
  return cases.length === 0 && stays && finding?.kind !== 'build-failure';
}

const isMeasured = ({ suite }: NightJob['spec']): boolean =>
  suiteNamed(suite).kind === 'performance';

function readingsOf({ spec, result, sightings, seconds }: NightJob): SeriesReading[] {
  if (isMeasured(spec)) return timingReadings(result);
  const build = result.builds.head;
  // A track has one series of each measure, and that is of the build that ops runs.
  if (!build || !sightings || !suiteNamed(spec.suite).coversEveryOp) return [];
  return measureReadings({
    libraryBytes: build.libraryBytes,
    buildSeconds: build.seconds,
    suiteSeconds: seconds,
  });
}

function buildChangeOf(
  { builds }: JobResult,
  builtBefore: boolean | null = null,
): NightlyDiff['build'] {
  if (!builds.head) return null;
  if (!builds.head.failure) return builtBefore === false ? { now: 'mended' } : null;
  const baseToo = Boolean(builds.base?.failure);
  const isNew = builtBefore ?? !baseToo;
  return isNew ? { now: 'broken', baseToo } : null;
}

async function createPoint(
  tx: Transaction,
  { repositoryName, runId, jobId, at, spec, result, sightings, ...job }: NightJob,
  { track, tested, previous }: { track: Track; tested: boolean; previous?: Point },
): Promise<Point> {
  const states = [...(sightings?.states.values() ?? [])];
  const reference = isMeasured(spec) ? (spec.base.commit ?? spec.base.tree) : null;
  const timed = result.timings.filter(({ ratio }) => ratio !== null);
  const former = (before: string | null = null, now: string | null): string | null =>
    tested && before !== now ? before : null;
  return tx.point.create({
    data: {
      trackId: track.id,
      repositoryName,
      suite: spec.suite,
      runId,
      jobId,
      at,
      commit: spec.head.commit,
      tree: spec.head.tree,
      reference,
      class: job.class,
      formerReference: former(previous?.reference, reference),
      formerClass: former(previous?.class, job.class),
      environmentHash: await storeEnvironment(tx, result.environments.head ?? {}),
      verdict: result.verdict,
      reason: result.reason,
      built: result.builds.head ? result.builds.head.failure === null : null,
      tested,
      isPartial: job.isPartial,
      passed: timed.length + states.filter((state) => state === 'passed').length,
      failing: 0,
      flaky: states.filter((state) => state === 'flaky').length,
      worse: 0,
      notRun: '',
    },
  });
}

/** Whether the driver's cache was warm differs from night to night, and is no change of the lab. */
async function storeEnvironment(tx: Transaction, environment: Environment): Promise<string> {
  const { 'driver.shaderCache': _, ...content } = environment;
  const entries = Object.entries(content).sort();
  const hash = createHash('sha256').update(JSON.stringify(entries)).digest('hex');
  await tx.knownEnvironment.createMany({ data: { hash, content }, skipDuplicates: true });
  return hash;
}
