import { runRequestSchema } from '../../core/api/requests.ts';
import { configSchema } from '../../core/config/config.ts';
import { NEEDS_LLAMA } from '../../core/ggml/llama-tools.ts';
import { withoutHarnessless } from '../../core/planning/harness-jobs.ts';
import { type PlannedJob, planJobs } from '../../core/planning/jobs.ts';
import { planNight } from '../../core/planning/nightly-jobs.ts';
import { originOf } from '../../core/planning/variants.ts';
import { unjudged } from '../../core/protocol/result.ts';
import { enrolledAgents, serving } from '../fleet/agents.ts';
import { notesOnReplaced, withoutReplaced } from '../fleet/replaced-agents.ts';
import type { Lab } from '../lab.ts';
import { hasGgml } from '../mirrors/change-analysis.ts';
import type { Transaction } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import type { JobEnding } from '../store/results.ts';
import { lockRun } from '../store/transaction-locks.ts';
import { finishJob, finishRunIfJudged, UNFINISHED } from './finish.ts';
import { makeJobSpecs, splitJobs } from './job-specs.ts';

const frozenRunSchema = runRequestSchema
  .omit({ repository: true })
  .extend({ config: configSchema });

/** A job that holds its target's place until a fitting device enrols. */
const PLACEHOLDER = {
  class: null,
  tasks: { some: { state: 'queued' } },
} satisfies Prisma.JobWhereInput;

const NEEDS_PLANNING = {
  state: { in: UNFINISHED },
  OR: [{ jobs: { none: {} } }, { jobs: { some: PLACEHOLDER } }],
} satisfies Prisma.RunWhereInput;

const NO_TOOLS: JobEnding = {
  result: unjudged(`${NEEDS_LLAMA}, and this repository has none of them.`),
  evidence: [],
  learnt: {},
};

export async function requestPlanning({ db, send }: Lab): Promise<void> {
  const runs = await db.run.findMany({ where: NEEDS_PLANNING, select: { id: true } });
  for (const { id } of runs) send('planning', id);
}

/** The planning step: gives a new run its jobs, or fills in the targets that had no device. */
export async function planRun(lab: Lab, runId: string): Promise<void> {
  const row = await lab.db.run.findFirst({
    where: { id: runId, ...NEEDS_PLANNING },
    include: { night: true },
  });
  if (!row) return;
  const run = frozenRunSchema.parse(row);
  const fleet = await enrolledAgents(lab.db);
  const servers = serving(fleet, row.repositoryName);
  const agents = await withoutReplaced(lab.db, servers);
  const enrolled = agents.flatMap(({ devices, host }) =>
    devices.map((device) => ({ device, host })),
  );
  const wanted = (row.night ? planNight : planJobs)(run.config, run.options, enrolled);
  if ((await missingJobs(lab.db, runId, wanted.jobs)).length === 0) return;
  const plan = withoutHarnessless(wanted, {
    hasGgml: await hasGgml(await lab.mirrors.open(row.repositoryName), run),
    build: run.config.build,
    enrolled,
  });
  const { specs: whole, notes: ofJobs } = await makeJobSpecs(lab, row, run, plan);
  const latest = [...ofJobs, ...notesOnReplaced(servers, agents)];
  const specs = await splitJobs(lab.db, row, whole, fleet);
  // By the time that a late device joins a night, the bases of its other jobs have moved on.
  const notes = row.night ? [...new Set([...row.notes, ...latest])] : latest;

  await lab.db.$transaction(async (tx) => {
    await lockRun(tx, runId);
    if (!(await tx.run.count({ where: { id: runId, ...NEEDS_PLANNING } }))) return;
    const missing = await missingJobs(tx, runId, plan.jobs);
    // One suite of a target may have a device while another still waits.
    const stillUnserved = plan.jobs
      .filter(({ on }) => !on)
      .map(({ target, suite }) => ({ target: target.name, suite }));
    await tx.job.deleteMany({ where: { runId, ...PLACEHOLDER, NOT: stillUnserved } });
    const toolless: string[] = [];
    for (const [job, spec] of specs) {
      if (!missing.includes(job)) continue;
      const slices = Array.from({ length: spec.policy.slices }, (_, slice) => ({ slice }));
      const tasks = { createMany: { data: slices } };
      const data = { runId, ...columnsOf(job), spec, tasks };
      const { id } = await tx.job.create({ data, select: { id: true } });
      if (spec.build.tools?.length === 0) toolless.push(id);
    }
    for (const id of toolless) await finishJob(lab, tx, id, NO_TOOLS);
    await tx.run.update({ where: { id: runId }, data: { notes } });
    await finishRunIfJudged(tx, runId);
  });
  lab.send('dispatch');
}

/** All of a new run's jobs. After that, only those that replace a placeholder. */
async function missingJobs(
  tx: Transaction,
  runId: string,
  planned: PlannedJob[],
): Promise<PlannedJob[]> {
  if (!(await tx.job.count({ where: { runId } }))) return planned;
  const placeholders = await tx.job.findMany({
    where: { runId, ...PLACEHOLDER },
    select: { target: true, suite: true },
  });
  // A night's variants are only known once their target has a device.
  return planned.filter(({ target, suite, on }) => {
    const names = [target.name, originOf(target.name)];
    return on && placeholders.some((each) => names.includes(each.target) && each.suite === suite);
  });
}

function columnsOf({
  target,
  suite,
  twin,
  on,
}: PlannedJob): Omit<Prisma.JobCreateManyInput, 'runId' | 'spec'> {
  const { name, device: selector, required } = target;
  return {
    target: name,
    suite,
    class: on?.class,
    lineage: on?.lineage,
    twin: twin?.name,
    selector,
    required,
  };
}

/** Ends a run that has no jobs. Placeholders need nothing: their wait runs out by itself. */
export async function giveUpPlanning({ db }: Lab, runId: string, reason: string): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockRun(tx, runId);
    const { count } = await tx.run.updateMany({
      where: { id: runId, state: 'queued', jobs: { none: {} } },
      data: { notes: [`The lab could not plan this run: ${reason}`] },
    });
    if (count > 0) await finishRunIfJudged(tx, runId);
  });
}
