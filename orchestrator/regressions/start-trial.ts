import { randomInt } from 'node:crypto';
import { runRequestSchema } from '../../core/api/requests.ts';
import { configSchema } from '../../core/config/config.ts';
import { asTwin, classOf, lineageOf } from '../../core/devices/classes.ts';
import type { CommitGraph } from '../../core/history/bisection/commit-graph.ts';
import type { BisectTrial } from '../../core/history/bisection/trial.ts';
import { trialSpec } from '../../core/history/bisection/trial-spec.ts';
import { commitSchema } from '../../core/protocol/blame.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { enrolledAgents } from '../fleet/agents.ts';
import { withoutReplaced } from '../fleet/replaced-agents.ts';
import type { Lab } from '../lab.ts';
import { submitRun } from '../runs/submit.ts';
import type { Transaction } from '../store/database.ts';
import type { Bisection, Job, Prisma } from '../store/generated/client.ts';
import { lockRegressions } from './transaction.ts';

/** Behind every run that a person waits for, and ahead of the rest of the night. */
const BACKGROUND_PRIORITY = -10;

/** Another process got there first. */
class Overtaken extends Error {}

export interface NextTrial {
  number: number;
  trial: BisectTrial;
  graph: CommitGraph;
  neighbours: boolean;
}

/** Submits a trial as a child run with one job. Of several processes that try, one does. */
export async function startTrial(lab: Lab, bisection: Bisection, next: NextTrial): Promise<void> {
  const { id: bisectionId, repositoryName: repository, jobId, startedBy } = bisection;
  const { number, trial, graph, neighbours } = next;
  const { run: parent, ...model } = await lab.db.job.findUniqueOrThrow({
    where: { id: jobId ?? '' },
    include: { run: true },
  });
  const [base, head] = [graph.get(trial.base), graph.get(trial.head)];
  const order = { ...trial, base, head, neighbours, seed: randomInt(2 ** 31) };
  const spec = trialSpec(jobSpecSchema.parse(model.spec), order);
  const { target, suite, lineage, twin } = model;
  const device = { lineage, twin, class: await currentClass(lab, model) };
  const job = { target, suite, selector: model.selector ?? {}, ...device, spec };
  const request = runRequestSchema.parse({
    repository,
    base: spec.base,
    head: spec.head,
    options: { targets: [target], suites: [suite], selection: spec.policy.selection },
  });
  const alongside = async (tx: Transaction, runId: string): Promise<void> => {
    await lockRegressions(lab, tx, repository);
    const isDue = { id: bisectionId, state: 'running', steps: { none: { number } } } as const;
    if (!(await tx.bisection.count({ where: isDue }))) throw new Overtaken();
    await tx.job.create({ data: { runId, ...job, required: true, tasks: { create: {} } } });
    await tx.bisectionStep.create({
      data: { bisectionId, ...stepOf(number, runId, trial, graph) },
    });
  };
  await submitRun(lab, request, {
    trigger: 'bisection',
    priority: startedBy === null ? BACKGROUND_PRIORITY : 0,
    parentId: parent.id,
    config: configSchema.parse(parent.config),
    alongside,
  }).catch((error: unknown) => {
    if (!(error instanceof Overtaken)) throw error;
  });
  lab.send('dispatch');
}

export function stepOf(
  number: number,
  runId: string,
  trial: BisectTrial,
  graph: CommitGraph,
): Prisma.BisectionStepCreateWithoutBisectionInput {
  const base = commitSchema.parse(graph.get(trial.base));
  const head = commitSchema.parse(graph.get(trial.head));
  return { number, runId, purpose: trial.purpose, base, head, trial };
}

/** The job's own, unless a new driver has since given its lineage another. */
async function currentClass({ db }: Lab, job: Job): Promise<string | null> {
  const tracked = (lineage: string): string => (job.twin ? asTwin(lineage, job.twin) : lineage);
  const agents = await withoutReplaced(db, await enrolledAgents(db));
  const classes = agents.flatMap(({ devices, host }) =>
    devices
      .filter((it) => tracked(lineageOf(it, host)) === job.lineage)
      .map((it) => classOf(it, host)),
  );
  return classes.find((name) => name === job.class) ?? classes[0] ?? job.class;
}
