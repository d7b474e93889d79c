import type { Run } from '../../core/protocol/run.ts';
import { MAX_ATTEMPTS } from '../../orchestrator/runs/attempts.ts';
import type { Order } from './orders.ts';

type Sql = (text: string) => Promise<Record<string, string>[]>;

/** Each committed write of a verdict, and each later change to the state of a run that has one. */
const NOTE_VERDICTS = `
  CREATE TABLE verdict_writes (subject text, verdict text);
  CREATE FUNCTION note_verdict() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN INSERT INTO verdict_writes VALUES (TG_TABLE_NAME || ' ' || NEW.id, NEW.verdict); RETURN NULL; END $$;
  CREATE TRIGGER note_verdict AFTER UPDATE OF verdict, state ON "Run" FOR EACH ROW
    WHEN (OLD.verdict IS NOT NULL OR NEW.verdict IS NOT NULL) EXECUTE FUNCTION note_verdict();
  CREATE TRIGGER note_verdict AFTER UPDATE OF verdict, result ON "Job" FOR EACH ROW
    WHEN (OLD.verdict IS NOT NULL OR NEW.verdict IS NOT NULL) EXECUTE FUNCTION note_verdict()`;

const WRITES = `
  SELECT subject, string_agg(coalesce(verdict, 'none'), ', ') AS verdicts, count(*)::int AS writes
  FROM verdict_writes GROUP BY subject`;

const FAILED_ATTEMPTS = `
  SELECT "jobId", ending, reason FROM "Attempt" JOIN "Task" ON "Task".id = "taskId"
  WHERE ending IN ('fault', 'lost') AND NOT "isAside" ORDER BY "startedAt"`;

/** Has the database note every verdict as it is written, which no polling could see all of. */
export async function watchVerdicts(sql: Sql) {
  await sql(NOTE_VERDICTS);
}

interface Seen {
  /** Each run that the lab accepted, as it was first shown with a verdict. */
  first: Run[];
  /** Each run in the database, as it is shown at the end. */
  last: Run[];
  orders: Order[];
}

/** Holds what the lab said against what is true. Every list in `wrongs` must be empty. */
export async function audit(sql: Sql, { first, last, orders }: Seen) {
  const writes = new Map((await sql(WRITES)).map((row) => [row.subject, row]));
  const failures = await sql(FAILED_ATTEMPTS);
  const lastById = new Map(last.map((run) => [run.id, run]));
  const done = last.filter(({ state }) => state === 'done');

  const isOutOfAttempts = (job: Run['jobs'][number]) =>
    job.result.reason.startsWith(`The lab failed at this job ${MAX_ATTEMPTS} times.`) &&
    failures.filter(({ jobId }) => jobId === job.id).length === MAX_ATTEMPTS;
  const unjudgedJobs = done.flatMap(({ jobs }) => jobs.filter(isUnjudged));
  const subjects = done.flatMap(({ id, jobs }) => [
    `Run ${id}`,
    ...jobs.map((it) => `Job ${it.id}`),
  ]);
  const brokenBy = ({ head }: Run) => orders.find(({ label }) => label === head.label).head.broken;

  const wrongs = {
    lost: first.filter(({ id }) => !lastById.has(id)).map(describe),
    stuck: [...first, ...last].filter(({ state }) => state !== 'done').map(describe),
    wrong: done.filter((run) => !isRight(run, brokenBy(run))).map(describe),
    shownDifferently: first
      .filter((run) => lastById.has(run.id) && describe(run) !== describe(lastById.get(run.id)))
      .map(describe),
    notWrittenOnce: subjects
      .filter((subject) => writes.get(subject)?.writes !== 1)
      .map((subject) => `${subject}: ${writes.get(subject)?.verdicts}`),
    unjudgedWithAttemptsLeft: unjudgedJobs
      .filter((job) => !isOutOfAttempts(job))
      .map(({ id, result }) => `${id}: ${result.reason}`),
  };
  const count = (verdict: string) => done.filter((run) => run.verdict === verdict).length;
  const figures = {
    runs: last.length,
    pass: count('pass'),
    regression: count('regression'),
    unjudged: count('unjudged'),
    jobs: last.flatMap(({ jobs }) => jobs).length,
    unjudgedJobs: unjudgedJobs.length,
    failedAttempts: failures.length,
  };
  return { wrongs, figures };
}

const isUnjudged = ({ result }: Run['jobs'][number]) => result.verdict === 'unjudged';

/** Each job that was judged blames exactly the broken cases, and the run's verdict follows from them. */
function isRight({ verdict, jobs }: Run, broken: string[]) {
  const truth = broken.length > 0 ? 'regression' : 'pass';
  const judged = jobs.filter((job) => !isUnjudged(job));
  const isTold = truth === 'regression' ? judged.length > 0 : judged.length === jobs.length;
  const blame = broken.map((name) => `${name} regressed`).join();
  return (
    jobs.length > 0 &&
    verdict === (isTold ? truth : 'unjudged') &&
    judged.every(({ result }) => result.verdict === truth && changesOf(result).join() === blame)
  );
}

function changesOf({ changes }: Run['jobs'][number]['result']) {
  return changes.map(({ name, change }) => `${name} ${change}`).sort();
}

function describe({ id, head, state, verdict, finishedAt, notes, jobs }: Run) {
  const ofJobs = jobs.map(({ state, progress, result }) =>
    result ? [result.verdict, result.reason, ...changesOf(result)] : [state, progress?.activity],
  );
  return [id, head.label, state, verdict, finishedAt, ...notes, ...ofJobs.flat()].join(' | ');
}
