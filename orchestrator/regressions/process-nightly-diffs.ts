import { InputError } from '../../core/errors.ts';
import { groupBy } from '../../core/groups.ts';
import type { Complaint } from '../../core/history/bisection/trial.ts';
import { complaintSchema } from '../../core/history/bisection/trial.ts';
import type { News } from '../../core/history/news.ts';
import { rewritten } from '../../core/history/regressions/causes.ts';
import { BLAMED, slowdownOf } from '../../core/history/regressions/complaints.ts';
import { inquirySchema } from '../../core/history/regressions/inquiry.ts';
import type { Lead } from '../../core/history/regressions/leads.ts';
import { differencesSince, leadsOf } from '../../core/history/regressions/leads.ts';
import { narrowsCases } from '../../core/planning/night.ts';
import type { Blame } from '../../core/protocol/blame.ts';
import { blameSchema } from '../../core/protocol/blame.ts';
import { runOptionsSchema } from '../../core/suites/run-options.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { takeNews } from '../history/nightly-diffs.ts';
import type { Lab } from '../lab.ts';
import type { History } from '../mirrors/commit-history.ts';
import type { Prisma, Sighting } from '../store/generated/client.ts';
import { resultOf } from '../store/results.ts';
import { requestBisecting } from './advance-bisection.ts';
import type { Span } from './commit-range.ts';
import { spanOf } from './commit-range.ts';
import { markFixed, noteFixes, unfixedOn } from './fixes.ts';
import { file, openRecord } from './group-by-cause.ts';
import type { Desk } from './transaction.ts';
import { atDesk } from './transaction.ts';

/** One piece of news, while it is being followed up. */
interface Intake extends Desk {
  history: History;
  news: News;
  /** Tonight's commit. */
  bad: string;
}

/** The intake step: turns what a repository's nights found into fixes, records and bisections. */
export async function takeInNews(lab: Lab, repository: string): Promise<void> {
  const { history } = await lab.mirrors.open(repository);
  const takeOne = async (desk: Desk): Promise<boolean> => {
    const news = await takeNews(desk.tx, repository);
    const bad = news?.tonight.commit;
    if (bad) await takeIn({ ...desk, history, news, bad });
    return news !== null;
  };
  while (await atDesk(lab, repository, takeOne)) await requestBisecting(lab);
}

async function takeIn(intake: Intake): Promise<void> {
  const { tx, news } = intake;
  const job = await tx.job.findUnique({
    where: { id: news.tonight.jobId },
    // The other changes that matter are in the news.
    include: {
      run: { select: { options: true } },
      changes: { where: { change: { in: BLAMED } }, orderBy: { position: 'asc' } },
    },
  });
  const result = job && resultOf(job);
  const isNarrowed = job !== null && narrowsCases(runOptionsSchema.parse(job.run.options));
  await noteFixes(intake, news, isNarrowed ? null : result);
  const base = job && jobSpecSchema.parse(job.spec).base.commit;
  if (!result || !base) return;
  if (result.builds.head) await searchAnewForOrphans(intake, result.builds.head.failure === null);
  const tracked = (await trackedBySuite(intake)).map(asComplaint);
  if (!isNarrowed) await recheck(intake, tracked);
  for (const lead of leadsOf({ news, result, base, tracked })) await follow(intake, lead);
  await blameDevice(intake);
}

const asComplaint = (sighting: Sighting): Complaint => complaintSchema.parse(sighting);

async function trackedBySuite(intake: Intake): Promise<Sighting[]> {
  const { news } = intake;
  return (await unfixedOn(intake, news)).filter(({ watch }) => watch === news.suite);
}

/** The record of a commit that the branch has lost is over. What is left of it has another cause. */
async function searchAnewForOrphans(intake: Intake, headBuilds: boolean): Promise<void> {
  const { history, news, bad } = intake;
  const tracked = await trackedBySuite(intake);
  const testable = tracked.filter(({ kind }) => headBuilds || kind === 'build');
  for (const { sightings, lead } of await orphansAmong(intake, history, testable, bad)) {
    await markFixed(intake, sightings, news.tonight.runId);
    await follow(intake, lead);
  }
}

async function follow(intake: Intake, { good, confirmed, ...inquiry }: Lead): Promise<void> {
  const { history, news, bad } = intake;
  const shared = (await history.find(good)) && (await history.mergeBase(good, bad));
  const span = shared
    ? await spanOf(history, shared, bad).catch(asBlame)
    : rewritten(good, 'The lab knows no commit that the two share.');
  if ('kind' in span) {
    const believed = inquiry.complaints.filter(({ name }) => confirmed.includes(name));
    return file(intake, await sight(intake, news.suite, believed), span);
  }
  const dropped = shared === good ? null : good;
  const id = await createBisection(intake, span, { inquiry: { ...inquiry, dropped } });
  await sight(intake, news.suite, inquiry.complaints, id);
  await openRecord(intake, id, confirmed);
}

function asBlame(error: unknown): Blame {
  if (error instanceof InputError)
    return { kind: 'unknown', doubt: 'inconclusive', why: error.message };
  throw error;
}

/** A night runs each case once, which can't show that a failure has stopped coming and going. */
async function recheck(intake: Intake, tracked: Complaint[]): Promise<void> {
  const { history, news, bad } = intake;
  const { previous, tonight, worse, build } = news;
  const failedTonight = new Set(worse.map(({ name }) => name));
  const open = tracked.filter((it) => it.kind === 'intermittent' && !failedTonight.has(it.name));
  const isAsBefore =
    previous?.tree === tonight.tree && differencesSince(previous, news).length === 0;
  if (open.length === 0 || isAsBefore || build?.now === 'broken') return;
  const complaints = [...new Map(open.map((it) => [it.name, it])).values()];
  const inquiry = { complaints, neighbours: await hadNeighbours(intake) };
  await createBisection(intake, await spanOf(history, bad, bad), { inquiry, isRecheck: true });
}

async function hadNeighbours({ tx, repositoryName, news }: Intake): Promise<boolean> {
  const { target, lineage } = news;
  const bisection = { inquiry: { path: ['neighbours'], equals: true } };
  const where = { repositoryName, target, lineage, kind: 'intermittent', fixedAt: null, bisection };
  return (await tx.sighting.count({ where })) > 0;
}

/** The reference is a good commit that every night reruns, so this needs no trial. */
async function blameDevice(intake: Intake): Promise<void> {
  const { history, news } = intake;
  for (const [jobId, proposals] of groupBy(news.slowerDevice, ({ lastGood }) => lastGood)) {
    const since = news.landmarks[jobId ?? ''] ?? null;
    const differences = differencesSince(since, news);
    const commit = since?.commit && (await history.find(since.commit));
    if (!commit || differences.length === 0) continue;
    const { good } = await spanOf(history, commit, commit);
    const sightings = await sight(intake, 'device', proposals.map(slowdownOf));
    await file(intake, sightings, { kind: 'environment', good, differences });
  }
}

async function createBisection(
  { tx, repositoryName, news }: Intake,
  span: Span,
  own: Pick<Prisma.BisectionCreateInput, 'inquiry' | 'isRecheck'>,
): Promise<string> {
  const { suite, target, tonight } = news;
  const origin = { runId: tonight.runId, jobId: tonight.jobId, class: tonight.class };
  const data = { repositoryName, suite, target, ...origin, ...span, ...own };
  return (await tx.bisection.create({ data, select: { id: true } })).id;
}

function sight(
  { tx, repositoryName, news }: Intake,
  watch: string,
  complaints: Complaint[],
  bisectionId?: string,
): Promise<Sighting[]> {
  const { target, lineage, tonight } = news;
  const where = { repositoryName, target, lineage, runId: tonight.runId, jobId: tonight.jobId };
  return tx.sighting.createManyAndReturn({
    data: complaints.map((it) => ({ ...where, ...it, firstName: it.name, watch, bisectionId })),
  });
}

/** Sightings whose culprit the branch has lost, and the search for what causes them now. */
export interface Orphans {
  sightings: Sighting[];
  lead: Lead;
}

/** After a force-push a case can go on failing, and history then sees no change in it. */
export async function orphansAmong(
  { tx }: Desk,
  history: History,
  tracked: Sighting[],
  tip: string,
): Promise<Orphans[]> {
  const orphans: Orphans[] = [];
  const groups = groupBy(
    tracked,
    ({ regressionId, bisectionId }) => `${regressionId} ${bisectionId}`,
  );
  for (const sightings of groups.values()) {
    const [{ id }] = sightings;
    const { regression, bisection } = await tx.sighting.findUniqueOrThrow({
      where: { id },
      select: { regression: { select: { blame: true } }, bisection: { select: { inquiry: true } } },
    });
    const culprit = regression && lastSuspectOf(regression.blame);
    if (!culprit || !bisection || !(await history.find(culprit))) continue;
    const shared = await history.mergeBase(culprit, tip);
    if (shared === culprit) continue;
    const complaints = sightings.map((sighting) => complaintSchema.parse(sighting));
    const { neighbours } = inquirySchema.parse(bisection.inquiry);
    const confirmed = complaints.map(({ name }) => name);
    const lead = { complaints, confirmed, neighbours, differences: [], behindReference: [] };
    orphans.push({ sightings, lead: { ...lead, good: shared ?? culprit } });
  }
  return orphans;
}

function lastSuspectOf(stored: unknown): string | null {
  const blame = blameSchema.parse(stored);
  if (blame.kind === 'commit') return blame.commit.id;
  return blame.kind === 'range' ? blame.bad.id : null;
}
