import { InputError } from '../../core/errors.ts';
import { groupBy } from '../../core/groups.ts';
import type { MeasuredSymptom } from '../../core/history/bisection/trial.ts';
import { measuredSymptomSchema } from '../../core/history/bisection/trial.ts';
import type { NightlyDiff } from '../../core/history/nightly-diff.ts';
import { rewritten } from '../../core/history/regressions/causes.ts';
import { bisectGoalSchema } from '../../core/history/regressions/inquiry.ts';
import { BLAMED, slowdownOf } from '../../core/history/regressions/symptoms.ts';
import type { BisectProposal } from '../../core/history/regressions/what-to-bisect.ts';
import {
  differencesSince,
  proposeBisections,
} from '../../core/history/regressions/what-to-bisect.ts';
import { narrowsCases } from '../../core/planning/nightly-jobs.ts';
import type { Blame } from '../../core/protocol/blame.ts';
import { blameSchema } from '../../core/protocol/blame.ts';
import { runOptionsSchema } from '../../core/suites/run-options.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { takeNightlyDiff } from '../history/nightly-diffs.ts';
import type { Lab } from '../lab.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import type { Prisma, Sighting } from '../store/generated/client.ts';
import { resultOf } from '../store/results.ts';
import { requestBisecting } from './advance-bisection.ts';
import type { BisectionRange } from './commit-range.ts';
import { bisectionRangeOf } from './commit-range.ts';
import { markFixed, noteFixes, unfixedOn } from './fixes.ts';
import { assignToCause, openRecord } from './group-by-cause.ts';
import type { RegressionTransaction } from './transaction.ts';
import { withRegressionLock } from './transaction.ts';

/** What the functions below need while one nightly diff is processed. */
interface DiffContext extends RegressionTransaction {
  history: CommitHistory;
  news: NightlyDiff;
  /** Tonight's commit. */
  bad: string;
}

/** The `news` queue's step: turns a repository's nightly diffs into fixes, records and bisections. */
export async function processNightlyDiffs(lab: Lab, repository: string): Promise<void> {
  const { history } = await lab.mirrors.open(repository);
  const processNext = async (locked: RegressionTransaction): Promise<boolean> => {
    const news = await takeNightlyDiff(locked.tx, repository);
    const bad = news?.tonight.commit;
    if (bad) await processDiff({ ...locked, history, news, bad });
    return news !== null;
  };
  while (await withRegressionLock(lab, repository, processNext)) await requestBisecting(lab);
}

async function processDiff(context: DiffContext): Promise<void> {
  const { tx, news } = context;
  const job = await tx.job.findUnique({
    where: { id: news.tonight.jobId },
    // The other changes that matter are in the diff.
    include: {
      run: { select: { options: true } },
      changes: { where: { change: { in: BLAMED } }, orderBy: { position: 'asc' } },
    },
  });
  const result = job && resultOf(job);
  const isNarrowed = job !== null && narrowsCases(runOptionsSchema.parse(job.run.options));
  await noteFixes(context, news, isNarrowed ? null : result);
  const base = job && jobSpecSchema.parse(job.spec).base.commit;
  if (!result || !base) return;
  if (result.builds.head)
    await reinvestigateLostCulprits(context, result.builds.head.failure === null);
  const tracked = (await trackedBySuite(context)).map(asComplaint);
  if (!isNarrowed) await recheck(context, tracked);
  for (const lead of proposeBisections({ news, result, base, tracked }))
    await investigate(context, lead);
  await blameDevice(context);
}

const asComplaint = (sighting: Sighting): MeasuredSymptom => measuredSymptomSchema.parse(sighting);

async function trackedBySuite(context: DiffContext): Promise<Sighting[]> {
  const { news } = context;
  return (await unfixedOn(context, news)).filter(({ watch }) => watch === news.suite);
}

/**
 * After a force-push a case can go on failing, and history then sees no change in it. The record of
 * a culprit that left the branch is closed, and the lab looks for what causes the failure now.
 */
async function reinvestigateLostCulprits(context: DiffContext, headBuilds: boolean): Promise<void> {
  const tracked = await trackedBySuite(context);
  const testable = tracked.filter(({ kind }) => headBuilds || kind === 'build');
  const groups = groupBy(testable, (it) => `${it.regressionId} ${it.bisectionId}`);
  // All are found first, since an investigation can move sightings to another record.
  const lost = new Map<Sighting[], BisectProposal>();
  for (const sightings of groups.values()) {
    const lead = await leadIfCulpritIsLost(context, sightings);
    if (lead) lost.set(sightings, lead);
  }
  for (const [sightings, lead] of lost) {
    await markFixed(context, sightings, context.news.tonight.runId);
    await investigate(context, lead);
  }
}

async function leadIfCulpritIsLost(
  { tx, history, bad }: DiffContext,
  sightings: [Sighting, ...Sighting[]],
): Promise<BisectProposal | null> {
  const { regression, bisection } = await tx.sighting.findUniqueOrThrow({
    where: { id: sightings[0].id },
    select: { regression: { select: { blame: true } }, bisection: { select: { inquiry: true } } },
  });
  const culprit = regression && lastSuspectOf(regression.blame);
  if (!culprit || !bisection || !(await history.find(culprit))) return null;
  const shared = await history.mergeBase(culprit, bad);
  if (shared === culprit) return null;
  const complaints = sightings.map(asComplaint);
  const { neighbours } = bisectGoalSchema.parse(bisection.inquiry);
  const confirmed = complaints.map(({ name }) => name);
  const good = shared ?? culprit;
  return { good, complaints, confirmed, neighbours, differences: [], behindReference: [] };
}

async function investigate(
  context: DiffContext,
  { good, confirmed, ...inquiry }: BisectProposal,
): Promise<void> {
  const { history, news, bad } = context;
  const shared = (await history.find(good)) && (await history.mergeBase(good, bad));
  const range = shared
    ? await bisectionRangeOf(history, shared, bad).catch(asBlame)
    : rewritten(good, 'The lab knows no commit that the two share.');
  if ('kind' in range) {
    const believed = inquiry.complaints.filter(({ name }) => confirmed.includes(name));
    return assignToCause(context, await createSightings(context, news.suite, believed), range);
  }
  const dropped = shared === good ? null : good;
  const id = await createBisection(context, range, { inquiry: { ...inquiry, dropped } });
  await createSightings(context, news.suite, inquiry.complaints, id);
  await openRecord(context, id, confirmed);
}

function asBlame(error: unknown): Blame {
  if (error instanceof InputError)
    return { kind: 'unknown', doubt: 'inconclusive', why: error.message };
  throw error;
}

/** A night runs each case once, which can't show that a failure has stopped coming and going. */
async function recheck(context: DiffContext, tracked: MeasuredSymptom[]): Promise<void> {
  const { history, news, bad } = context;
  const { previous, tonight, worse, build } = news;
  const failedTonight = new Set(worse.map(({ name }) => name));
  const open = tracked.filter((it) => it.kind === 'intermittent' && !failedTonight.has(it.name));
  const isAsBefore =
    previous?.tree === tonight.tree && differencesSince(previous, news).length === 0;
  if (open.length === 0 || isAsBefore || build?.now === 'broken') return;
  const complaints = [...new Map(open.map((it) => [it.name, it])).values()];
  const inquiry = { complaints, neighbours: await hadNeighbours(context) };
  await createBisection(context, await bisectionRangeOf(history, bad, bad), {
    inquiry,
    isRecheck: true,
  });
}

async function hadNeighbours({ tx, repositoryName, news }: DiffContext): Promise<boolean> {
  const { target, lineage } = news;
  const bisection = { inquiry: { path: ['neighbours'], equals: true } };
  const where = { repositoryName, target, lineage, kind: 'intermittent', fixedAt: null, bisection };
  return (await tx.sighting.count({ where })) > 0;
}

/** The reference is a good commit that every night reruns, so this needs no trial. */
async function blameDevice(context: DiffContext): Promise<void> {
  const { history, news } = context;
  for (const [jobId, proposals] of groupBy(news.slowerDevice, ({ lastGood }) => lastGood)) {
    const since = news.landmarks[jobId ?? ''] ?? null;
    const differences = differencesSince(since, news);
    const commit = since?.commit && (await history.find(since.commit));
    if (!commit || differences.length === 0) continue;
    const { good } = await bisectionRangeOf(history, commit, commit);
    const sightings = await createSightings(context, 'device', proposals.map(slowdownOf));
    await assignToCause(context, sightings, { kind: 'environment', good, differences });
  }
}

async function createBisection(
  { tx, repositoryName, news }: DiffContext,
  range: BisectionRange,
  own: Pick<Prisma.BisectionCreateInput, 'inquiry' | 'isRecheck'>,
): Promise<string> {
  const { suite, target, tonight } = news;
  const origin = { runId: tonight.runId, jobId: tonight.jobId, class: tonight.class };
  const data = { repositoryName, suite, target, ...origin, ...range, ...own };
  return (await tx.bisection.create({ data, select: { id: true } })).id;
}

function createSightings(
  { tx, repositoryName, news }: DiffContext,
  watch: string,
  complaints: MeasuredSymptom[],
  bisectionId?: string,
): Promise<Sighting[]> {
  const { target, lineage, tonight } = news;
  const where = { repositoryName, target, lineage, runId: tonight.runId, jobId: tonight.jobId };
  return tx.sighting.createManyAndReturn({
    data: complaints.map((it) => ({ ...where, ...it, firstName: it.name, watch, bisectionId })),
  });
}

function lastSuspectOf(stored: unknown): string | null {
  const blame = blameSchema.parse(stored);
  if (blame.kind === 'commit') return blame.commit.id;
  return blame.kind === 'range' ? blame.bad.id : null;
}
