import { MACHINES } from './fleet.ts';
import { DAY, MINUTE } from './runs.ts';
import { insert, insertCopies } from './tables.ts';

const keyOf = ({ scene, machine }) => `${scene} ${machine.target}`;

/** Each scene as it went on each machine. */
function templatesOf(scenes, columnsOf) {
  const pairs = Object.keys(scenes).flatMap((scene) =>
    MACHINES.map((machine) => [keyOf({ scene, machine }), columnsOf(scenes[scene], machine)]),
  );
  return new Map(pairs);
}

const deviceOf = ({ device }) => ({ name: device.name, software: false });

function jobColumns({ spec }, { target, lineage, testsPulls, ...machine }) {
  const required = testsPulls;
  return { target, suite: spec.suite, class: machine.class, lineage, selector: {}, required, spec };
}

function judgedColumns(scene, machine) {
  const { changes: _, ...result } = scene.result;
  const environments = { base: machine.environment, head: machine.environment };
  const own = { ...result, device: deviceOf(machine), environments };
  return { ...jobColumns(scene, machine), verdict: result.verdict, result: own };
}

function attemptOf({ id, attemptId, machine, at }) {
  const [startedAt, builtAt] = [new Date(at + MINUTE), new Date(at + 5 * MINUTE)];
  const where = { agentId: machine.target, deviceId: machine.device.id };
  return { id: attemptId, taskId: id, ...where, fence: 1, startedAt, builtAt };
}

export const jobsOf = (runs) =>
  runs.flatMap(({ at, row, jobs }) => jobs.map((job) => ({ ...job, at, runId: row.id })));

export async function addFinishedJobs(db, scenes, jobs) {
  const rowsOf = (columnsOf) => jobs.map((job) => [keyOf(job), columnsOf(job)]);
  await insertCopies(
    db,
    'Job',
    templatesOf(scenes, judgedColumns),
    rowsOf(({ id, runId }) => ({ id, runId })),
  );
  const digests = templatesOf(scenes, ({ digest }, machine) => ({
    content: { ...digest, device: deviceOf(machine) },
  }));
  await insertCopies(
    db,
    'JobDigest',
    digests,
    rowsOf(({ id }) => ({ jobId: id })),
  );
  await insert(
    db,
    'Task',
    jobs.map(({ id }) => ({ id, jobId: id, state: 'done', fence: 1 })),
  );

  const attempts = jobs.map((job) => {
    const endedAt = new Date(job.at + 19 * MINUTE);
    const ending =
      job.scene === 'unjudged'
        ? { ending: 'lost', reason: 'The agent fell silent.' }
        : { ending: 'completed', reason: null };
    return { ...attemptOf(job), endedAt, expiresAt: endedAt, logRemoved: true, ...ending };
  });
  await insert(db, 'Attempt', attempts);

  const changes = jobs.flatMap(({ id: jobId, scene }) =>
    scenes[scene].result.changes.map(({ name, change, ...details }, position) => {
      return { jobId, position, name, change, details };
    }),
  );
  await insert(db, 'CaseChange', changes);
}

/** The `running` ones hold leases that outlast any look at the lab, and the others wait. */
export async function addOpenJobs(db, scenes, jobs, running) {
  const rows = jobs.map((job) => [keyOf(job), { id: job.id, runId: job.runId }]);
  await insertCopies(db, 'Job', templatesOf(scenes, jobColumns), rows);
  const tasks = jobs.map((job) => {
    const leased = running.includes(job);
    return {
      id: job.id,
      jobId: job.id,
      state: leased ? 'leased' : 'queued',
      fence: Number(leased),
    };
  });
  await insert(db, 'Task', tasks);
  const attempts = running.map((job, index) => {
    const progress = { activity: 'testing head', done: 3000 * (index + 1), total: 29_000 };
    return { ...attemptOf(job), expiresAt: new Date(job.at + 30 * DAY), progress };
  });
  await insert(db, 'Attempt', attempts);
}
