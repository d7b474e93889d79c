import { groupBy } from '../../core/group-by.ts';
import {
  MOST_UNFIXED,
  type TargetCondition,
  targetConditionsOf,
} from '../../core/history/target-status.ts';
import { runVerdict } from '../../core/planning/run-verdict.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import type { Condition, TargetList, TargetStatus } from '../../core/protocol/repository.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import { latestNights } from '../history/night-range.ts';
import { describeHealth } from '../history/target-health.ts';
import type { Lab } from '../lab.ts';
import { coverageGapsOf } from '../nightly/coverage-gaps.ts';
import { listRegressions } from '../regressions/describe-regressions.ts';
import type { Database } from '../store/database.ts';
import type { CaseChange, Job } from '../store/generated/client.ts';
import { partOfResult } from '../store/results.ts';

/** A target that none of this many runs had is taken to be gone. */
const RUNS_LOOKED_AT = 30;
/** As many as the overview has at first. */
const NIGHTS_LOOKED_AT = 30;

const BREAKING = ['regressed', 'lost-support'];
const MENDING = ['fixed', 'loosened', 'gained-support', 'removed'];

/** A push is judged against the one before, so its pass says nothing of what that one broke. */
async function targetsOf(db: Database, name: string): Promise<TargetStatus[]> {
  const onGithub = await db.githubRepository.findUnique({ where: { name } });
  // A push that a later one has replaced counts only for a regression that it had found.
  const judged = { trigger: 'push', verdict: { not: null } } as const;
  const pushes = onGithub ? [{ ...judged, branch: onGithub.defaultBranch }] : [];
  const runs = await db.run.findMany({
    where: {
      repositoryName: name,
      OR: [{ trigger: 'nightly', state: { in: ['done', 'cancelled'] } }, ...pushes],
    },
    orderBy: { createdAt: 'desc' },
    take: RUNS_LOOKED_AT,
    select: {
      id: true,
      trigger: true,
      createdAt: true,
      jobs: { select: { id: true, target: true, lineage: true, required: true, verdict: true } },
    },
  });
  // What a night broke is tracked as a regression, and a whole night tests all that pushes did.
  const pushed = runs.flatMap(({ trigger, jobs }) => (trigger === 'push' ? jobs : []));
  const changes = await changesOf(db, pushed);
  const whole = await wholeOpsJobs(db, runs);
  const targets = new Map<string, { status: TargetStatus; broken: Set<string> }>();
  for (const { id: runId, trigger, createdAt, jobs } of runs.toReversed()) {
    for (const [target, own] of groupBy(jobs, (job) => job.target)) {
      const before = own.some(({ id }) => whole.has(id)) ? undefined : targets.get(target);
      const broken = brokenAfter(own, changes, before?.broken);
      // An optional target has a status too. In a required one, a suite that can't run is optional.
      const isOptional = own.every(({ required }) => !required);
      const verdict = runVerdict(
        own.map((job) => ({ ...job, required: job.required || isOptional })),
      );
      const at = createdAt.toISOString();
      const status = { name: target, verdict, runId, trigger: triggerOf(trigger), at };
      const stands = before && broken.size > 0 && verdict !== 'regression';
      targets.set(target, { status: stands ? before.status : status, broken });
    }
  }
  const statuses = [...targets.values()].map(({ status }) => status);
  for (const status of statuses.filter(({ verdict }) => verdict === 'regression')) {
    const job = runs
      .find(({ id }) => id === status.runId)
      ?.jobs.find(({ target, verdict }) => target === status.name && verdict === 'regression');
    if (job && (await failsToBuild(db, job.id))) status.failsToBuild = true;
  }
  return statuses.sort((a, b) => a.name.localeCompare(b.name));
}

async function failsToBuild(db: Database, jobId: string): Promise<boolean> {
  const builds = jobResultSchema.shape.builds.parse(
    (await partOfResult(db, jobId, 'builds')) ?? {},
  );
  return Boolean(builds.head?.failure);
}

const triggerOf = (trigger: string): TargetStatus['trigger'] =>
  trigger === 'push' ? 'push' : 'nightly';

/** The jobs of nights among these runs that judged every case of the ops suite. */
async function wholeOpsJobs(db: Database, runs: { jobs: TargetJob[] }[]): Promise<Set<string>> {
  const jobId = { in: runs.flatMap(({ jobs }) => jobs.map(({ id }) => id)) };
  const points = await db.point.findMany({
    where: {
      jobId,
      suite: DEFAULT_SUITE,
      tested: true,
      isPartial: false,
      verdict: { not: 'unjudged' },
    },
    select: { jobId: true },
  });
  return new Set(points.map((point) => point.jobId));
}

type TargetJob = Pick<Job, 'id' | 'lineage' | 'verdict'>;
type ChangesByJob = Map<string, Pick<CaseChange, 'name' | 'change'>[]>;

async function changesOf(db: Database, jobs: TargetJob[]): Promise<ChangesByJob> {
  if (!jobs.some(({ verdict }) => verdict === 'regression')) return new Map();
  const rows = await db.caseChange.findMany({
    where: { jobId: { in: jobs.map(({ id }) => id) }, change: { in: [...BREAKING, ...MENDING] } },
    select: { jobId: true, name: true, change: true },
  });
  return groupBy(rows, ({ jobId }) => jobId);
}

function brokenAfter(jobs: TargetJob[], changes: ChangesByJob, before?: Set<string>): Set<string> {
  const broken = new Set(before);
  for (const { id, lineage, verdict } of jobs) {
    for (const { name, change } of changes.get(id) ?? []) {
      const key = `${lineage}\n${name}`;
      if (MENDING.includes(change)) broken.delete(key);
      else if (verdict === 'regression') broken.add(key);
    }
  }
  return broken;
}

/** Each target's latest run, and what the overview says of it where it fares worst. */
export async function listTargets(lab: Lab, repository: string): Promise<TargetList> {
  const { standings, latest, owed } = await readStandings(lab, repository);
  const targets = latest.map((it) => ({ ...it, health: gravest(standings, it.name) ?? 'away' }));
  return { targets, ...owed };
}

export async function conditionOf(
  lab: Lab,
  repository: string,
  target: string,
): Promise<Condition | undefined> {
  return gravest((await readStandings(lab, repository, target)).standings, target);
}

function gravest(standings: TargetCondition[], target: string): Condition | undefined {
  return standings.find((it) => it.target === target)?.status;
}

async function readStandings(
  lab: Lab,
  repository: string,
  target?: string,
): Promise<{
  standings: TargetCondition[];
  latest: TargetStatus[];
  owed: Omit<TargetList, 'targets'>;
}> {
  const { db } = lab;
  const query = { repository, target, state: 'unfixed', limit: MOST_UNFIXED } as const;
  const [health, latest, owed, { regressions: unfixed }] = await Promise.all([
    latestNights(db, repository, NIGHTS_LOOKED_AT).then((window) => describeHealth(db, window)),
    targetsOf(db, repository),
    coverageGapsOf(lab, repository),
    listRegressions(db, 'all', query),
  ]);
  return { standings: targetConditionsOf({ health, latest, unfixed, ...owed }), latest, owed };
}
