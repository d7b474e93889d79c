import { InputError } from '../../core/errors.ts';
import { sideSchema } from '../../core/protocol/job.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import { shortId } from '../../core/text-format.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import { type NamedCommit, sideOf } from '../repositories/commits.ts';
import type { Database } from '../store/database.ts';
import type { Prisma, Subject } from '../store/generated/client.ts';
import { partOfResult } from '../store/results.ts';
import type { EventContext } from './incoming-events.ts';
import { fetchSide, type RunSources } from './run-sources.ts';

/** Each run names its own base, so only a force push needs more than the latest two. */
const PUSHES_LOOKED_AT = 100;

const JOB = {
  id: true,
  target: true,
  required: true,
  verdict: true,
  tasks: { where: { state: 'cancelled' }, select: { id: true } },
} satisfies Prisma.JobSelect;
type PushJob = Prisma.JobGetPayload<{ select: typeof JOB }>;

interface Push {
  sha: string;
  base: string | null;
  jobs: PushJob[];
}

/** A branch's tip against its last commit that was judged, so that no commit escapes judgement. */
export async function sourcesOfPush(
  lab: EventContext,
  subject: Subject,
  tip: NamedCommit,
): Promise<RunSources> {
  const { history } = await lab.mirrors.open(lab.client.name);
  const head = await fetchSide(lab, tip);
  const pushes = await pushesTo(lab.db, subject);
  const shas = pushes.map(({ sha }) => sha);
  const judged = await firstAncestor(history, tip.sha, judgedCommits(lab.db, pushes));
  const sha = judged ?? (await startingPoint(history, tip.sha, pushes.at(-1)?.base));
  const base = await fetchSide(lab, { sha, label: shortId(sha) });
  // The config is the newest, or a target that has no machines left could never be taken out of it.
  const previous = (await firstAncestor(history, tip.sha, shas)) ?? sha;
  const configSide = await sideOf(history, { sha: previous, label: shortId(previous) });
  const note = `The pushes since \`${base.label}\` were not all judged, so this run covers them too.`;
  return { base, head, configSide, notes: previous === sha ? [] : [note], checkout: [] };
}

/** Those that got a run, the latest first. */
async function pushesTo(db: Database, { id }: Subject): Promise<Push[]> {
  const runs = await db.run.findMany({
    where: { report: { subjectId: id } },
    orderBy: { id: 'desc' },
    take: PUSHES_LOOKED_AT,
    select: { base: true, head: true, jobs: { select: JOB } },
  });
  return runs.flatMap(({ base, head, jobs }) => {
    const sha = sideSchema.parse(head).commit;
    return sha ? { sha, base: sideSchema.parse(base).commit, jobs } : [];
  });
}

/** The commits that may serve as a base, the latest first. */
async function* judgedCommits(db: Database, pushes: Push[]): AsyncGenerator<string> {
  for (const [index, { sha, base, jobs }] of pushes.entries()) {
    const before = pushes.slice(index + 1).find((push) => push.jobs.length > 0);
    if (await isSettled(db, jobs, before?.jobs ?? [])) yield sha;
    if (base) yield base;
  }
}

/**
 * Whether every target has judged a push. An optional target, or one on which base does not build,
 * may never judge again. So it is waited for once, and not when it missed the run before too.
 */
async function isSettled(db: Database, jobs: PushJob[], before: PushJob[]): Promise<boolean> {
  const missedBefore = (await missesAmong(db, before)).map(({ target }) => target);
  const misses = await missesAmong(db, jobs);
  return (
    jobs.length > 0 &&
    misses.every(({ target, mayLast }) => mayLast && missedBefore.includes(target))
  );
}

/** The jobs that did not get through their cases. One whose head does not build is among them. */
async function missesAmong(
  db: Database,
  jobs: PushJob[],
): Promise<{ target: string; mayLast: boolean }[]> {
  const misses = [];
  for (const { id, target, required, verdict, tasks: cancelled } of jobs) {
    if (verdict === 'pass') continue;
    const builds = jobResultSchema.shape.builds.parse((await partOfResult(db, id, 'builds')) ?? {});
    if (verdict === 'regression' && cancelled.length === 0 && !builds.head?.failure) continue;
    misses.push({ target, mayLast: !required || Boolean(builds.base?.failure) });
  }
  return misses;
}

/** A commit that a force push removed is no base: it would make its own bug look like an old one. */
async function firstAncestor(
  history: CommitHistory,
  tip: string,
  commits: Iterable<string> | AsyncIterable<string>,
): Promise<string | null> {
  for await (const sha of commits) {
    if (sha !== tip && (await history.find(sha)) && (await history.isAncestor(sha, tip)))
      return sha;
  }
  return null;
}

/** For a branch that is new to the lab, or was rewritten from before the oldest base it knows. */
async function startingPoint(
  history: CommitHistory,
  tip: string,
  oldest: string | null | undefined,
): Promise<string> {
  const fork = oldest && (await history.mergeBaseIfKnown(oldest, tip));
  const sha = fork && fork !== tip ? fork : await history.parentOf(tip);
  if (sha) return sha;
  throw new InputError('The first commit has no base to be compared with.');
}
