import { InputError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import { type MeasuredSymptom, measuredSymptomSchema } from '../../core/history/bisection/trial.ts';
import type { NightlyDiff } from '../../core/history/nightly-diff.ts';
import { rewritten } from '../../core/history/regressions/causes.ts';
import { BLAMED, bisectGoalSchema, slowdownOf } from '../../core/history/regressions/symptoms.ts';
import {
  type BisectProposal,
  differencesSince,
  proposeBisections,
} from '../../core/history/regressions/what-to-bisect.ts';
import { narrowsCases } from '../../core/planning/nightly-jobs.ts';
import { type Blame, blameSchema } from '../../core/protocol/blame.ts';
import { runOptionsSchema } from '../../core/suites/run-options.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { hasNightlyDiffs, takeNightlyDiff } from '../history/nightly-diffs.ts';
import type { Lab } from '../lab.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import type { Prisma, Sighting } from '../store/generated/client.ts';
import { resultOf } from '../store/results.ts';
import { requestBisecting } from './advance-bisection.ts';
import { type BisectionRange, bisectionRangeOf } from './commit-range.ts';
import { settleDepartedTargets } from './departed-targets.ts';
import { markFixed, noteFixes, unfixedOn } from './fixes.ts';
import { assignToCause, openRecord } from './group-by-cause.ts';
import { type RegressionTransaction, withRegressionLock } from './transaction.ts';

/** What the functions below need while one nightly diff is processed. */
interface DiffContext extends RegressionTransaction {
  history: CommitHistory;
  diff: NightlyDiff;
  /** Tonight's commit. */
  bad: string;
}

/** The `news` queue's step: turns a repository's nightly diffs into fixes, records and bisections. */
export async function processNightlyDiffs(lab: Lab, repository: string): Promise<void> {
  const { history } = await lab.mirrors.open(repository);
  const processNext = async (locked: RegressionTransaction): Promise<boolean> => {
    const diff = await takeNightlyDiff(locked.tx, repository);
    const bad = diff?.tonight.commit;
    if (bad) await processDiff({ ...locked, history, diff, bad });
    if (diff && !(await hasNightlyDiffs(locked.tx, repository)))
      await settleDepartedTargets(locked);
    return diff !== null;
  };
  while (await withRegressionLock(lab, repository, processNext)) await requestBisecting(lab);
}

async function processDiff(context: DiffContext): Promise<void> {
  const { tx, diff } = context;
  const job = await tx.job.findUnique({
    where: { id: diff.tonight.jobId },
    // The other changes that matter are in the diff.
    include: {
      run: { select: { options: true } },
      changes: { where: { change: { in: BLAMED } }, orderBy: { position: 'asc' } },
    },
  });
  const result = job && resultOf(job);
  const isNarrowed = job !== null && narrowsCases(runOptionsSchema.parse(job.run.options));
  await noteFixes(context, diff, isNarrowed ? null : result);
  const base = job && jobSpecSchema.parse(job.spec).base.commit;
  if (!result || !base) return;
  const { head: build } = result.builds;
  if (build) await reinvestigateLostCulprits(context, build.failure === null);
  const tracked = (await trackedBySuite(context)).map(asSymptom);
  if (!isNarrowed) await recheck(context, tracked);
  const proposals = proposeBisections({ news: diff, result, base, tracked });
  for (const proposal of proposals) await investigate(context, proposal);
  await blameDevice(context);
}

const asSymptom = (sighting: Sighting): MeasuredSymptom => measuredSymptomSchema.parse(sighting);

async function trackedBySuite({ diff, ...locked }: DiffContext): Promise<Sighting[]> {
  return (await unfixedOn(locked, diff)).filter(({ watch }) => watch === diff.suite);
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
    const proposal = await proposalIfCulpritIsLost(context, sightings);
    if (proposal) lost.set(sightings, proposal);
  }
  for (const [sightings, proposal] of lost) {
    await markFixed(context, sightings, context.diff.tonight.runId);
    await investigate(context, proposal);
  }
}

async function proposalIfCulpritIsLost(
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
  const complaints = sightings.map(asSymptom);
  const { neighbours } = bisectGoalSchema.parse(bisection.inquiry);
  const confirmed = complaints.map(({ name }) => name);
  const good = shared ?? culprit;
  return { good, complaints, confirmed, neighbours, differences: [], behindReference: [] };
}

async function investigate(
  context: DiffContext,
  { good, confirmed, ...inquiry }: BisectProposal,
): Promise<void> {
  const { history, diff, bad } = context;
  const shared = await history.mergeBaseIfKnown(good, bad);
  const range = shared
    ? await bisectionRangeOf(history, shared, bad).catch(asBlame)
    : rewritten(good, 'The lab knows no commit that the two share.');
  if ('kind' in range) {
    const believed = inquiry.complaints.filter(({ name }) => confirmed.includes(name));
    return assignToCause(context, await createSightings(context, diff.suite, believed), range);
  }
  const dropped = shared === good ? null : good;
  const id = await createBisection(context, range, { inquiry: { ...inquiry, dropped } });
  await createSightings(context, diff.suite, inquiry.complaints, id);
  await openRecord(context, id, confirmed);
}

function asBlame(error: unknown): Blame {
  if (!(error instanceof InputError)) throw error;
  return { kind: 'unknown', doubt: 'inconclusive', why: error.message };
}

/** A night runs each case once, which can't show that a failure has stopped coming and going. */
async function recheck(context: DiffContext, tracked: MeasuredSymptom[]): Promise<void> {
  const { history, diff, bad } = context;
  const { previous, tonight, worse, build } = diff;
  const failedTonight = new Set(worse.map(({ name }) => name));
  const open = tracked.filter((it) => it.kind === 'intermittent' && !failedTonight.has(it.name));
  const isAsBefore =
    previous?.tree === tonight.tree && differencesSince(previous, diff).length === 0;
  if (open.length === 0 || isAsBefore || build?.now === 'broken') return;
  const complaints = [...new Map(open.map((it) => [it.name, it])).values()];
  const inquiry = { complaints, neighbours: await hadNeighbours(context) };
  await createBisection(context, await bisectionRangeOf(history, bad, bad), {
    inquiry,
    isRecheck: true,
  });
}

async function hadNeighbours({ tx, repositoryName, diff }: DiffContext): Promise<boolean> {
  const { target, lineage } = diff;
  const bisection = { inquiry: { path: ['neighbours'], equals: true } };
  const where = { repositoryName, target, lineage, kind: 'intermittent', fixedAt: null, bisection };
  return (await tx.sighting.count({ where })) > 0;
}

/** The reference is a good commit that every night reruns, so this needs no trial. */
async function blameDevice(context: DiffContext): Promise<void> {
  const { history, diff } = context;
  for (const [jobId, proposals] of groupBy(diff.slowerDevice, ({ lastGood }) => lastGood)) {
    const since = diff.landmarks[jobId ?? ''] ?? null;
    const differences = differencesSince(since, diff);
    const commit = since?.commit && (await history.find(since.commit));
    if (!commit || differences.length === 0) continue;
    const { good } = await bisectionRangeOf(history, commit, commit);
    const sightings = await createSightings(context, 'device', proposals.map(slowdownOf));
    await assignToCause(context, sightings, { kind: 'environment', good, differences });
  }
}

async function createBisection(
  { tx, repositoryName, diff }: DiffContext,
  range: BisectionRange,
  own: Pick<Prisma.BisectionCreateInput, 'inquiry' | 'isRecheck'>,
): Promise<string> {
  const { suite, target, tonight } = diff;
  const origin = { runId: tonight.runId, jobId: tonight.jobId, class: tonight.class };
  const data = { repositoryName, suite, target, ...origin, ...range, ...own };
  return (await tx.bisection.create({ data, select: { id: true } })).id;
}

function createSightings(
  { tx, repositoryName, diff }: DiffContext,
  watch: string,
  complaints: MeasuredSymptom[],
  bisectionId?: string,
): Promise<Sighting[]> {
  const { target, lineage, tonight } = diff;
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
