import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import * as z from 'zod';
import type { JobDetail } from '../../core/api/requests.ts';
import type { SuiteSpec } from '../../core/engine/suite.ts';
import { fileProblemOf, InputError, messageOf } from '../../core/errors.ts';
import { type JobResult, jobResultSchema } from '../../core/protocol/result.ts';
import { type Run, runSchema } from '../../core/protocol/run.ts';
import { printable } from '../../core/reports/document.ts';
import { opsSuite } from '../../core/suites/ops/suite.ts';
import { REPEATABLE_SUITES, suiteNamed } from '../../core/suites/registry.ts';
import { listed } from '../../core/text-format.ts';
import { variablesSchema } from '../../core/variables.ts';
import { decodeText } from '../../filesystem/text-decoding.ts';
import { labFromEnvironment } from '../client/environment.ts';
import type { LabClient } from '../client/lab-client.ts';
import { wholeId } from '../runs/find-run.ts';

/** The result of a full suite takes under 20 MB. */
const MAX_FILE_BYTES = 256 * 2 ** 20;

const NOT_REPEATABLE = `Only a result of the ${listed(REPEATABLE_SUITES, 'or')} suite can be repeated.`;

const programSchema = z.object({
  file: z.string(),
  env: variablesSchema,
  backend: z.string().optional(),
  modelBench: z.string().optional(),
  tools: z.record(z.string(), z.string()).optional(),
});

/** The part of what `vklab ops`, `fuzz` and `compare` print that it takes to repeat them. */
const standaloneSchema = jobResultSchema.pick({ explanations: true, environments: true }).extend({
  verdict: z.string(),
  suite: z.string().default(opsSuite.name),
  policy: z.unknown(),
  timings: jobResultSchema.shape.timings.default([]),
  programs: z.object({ head: programSchema, base: programSchema.optional() }),
});
export type StandaloneResult = z.infer<typeof standaloneSchema>;

/** Of several heads, the one with the worst outcome. */
const tuningSchema = z
  .object({ heads: z.array(standaloneSchema.extend({ label: z.string() })) })
  .transform(({ heads }) => {
    const [chosen] = worstFirst(heads, (head) => head);
    if (chosen) console.error(printable(`Repeating the head ${chosen.label}.`));
    return chosen;
  });

export type RecordedResult = { spec: SuiteSpec } & (
  | { from: 'lab'; lab: LabClient; job: JobDetail; result: JobResult }
  | { from: 'standalone'; result: StandaloneResult }
);

/** Finds the result that a person means by a job's id, a run's id or a saved `--json` output. */
export async function findRecorded(what: string, env: NodeJS.ProcessEnv): Promise<RecordedResult> {
  if (!existsSync(what) && !/[./\\]/.test(what)) {
    const lab = await requireLab(env);
    return recordedJob(lab, await jobById(lab, await wholeId(lab, what.trim())));
  }
  const saved = z
    .union([standaloneSchema, tuningSchema, runSchema])
    .safeParse(await readJson(what)).data;
  const unknown = new InputError(`${what} is not the --json output of vklab run, ops or compare.`);
  if (!saved) throw unknown;
  if ('programs' in saved) {
    if (!REPEATABLE_SUITES.includes(saved.suite)) throw new InputError(NOT_REPEATABLE);
    const policy = suiteNamed(saved.suite).policySchema.safeParse(saved.policy).data;
    if (!policy) throw unknown;
    return { from: 'standalone', spec: { suite: saved.suite, policy }, result: saved };
  }
  const lab = await requireLab(env);
  return recordedJob(lab, await jobOfRun(lab, saved));
}

async function readJson(file: string): Promise<unknown> {
  try {
    if ((await stat(file)).size > MAX_FILE_BYTES) throw new Error('no result is that large');
    return JSON.parse(decodeText(await readFile(file)));
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${printable(fileProblemOf(error))}`);
  }
}

async function requireLab(env: NodeJS.ProcessEnv): Promise<LabClient> {
  const lab = await labFromEnvironment(env);
  if (lab) return lab;
  throw new InputError("A job's source comes from its lab. Set VKLAB_URL, or start `vklab up`.");
}

async function jobById(lab: LabClient, id: string): Promise<JobDetail> {
  try {
    return await lab.call('GET /api/jobs/:id', { id });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const run = await lab.call('GET /api/runs/:id', { id }).catch((other: unknown) => {
      throw new InputError([...new Set([error.message, messageOf(other)])].join(' '));
    });
    return jobOfRun(lab, run);
  }
}

/** The job with the worst verdict. The others are named, for whoever meant one of them. */
function jobOfRun(lab: LabClient, { id, jobs }: Run): Promise<JobDetail> {
  const repeatable = jobs.filter(
    ({ suite, class: on }) => REPEATABLE_SUITES.includes(suite) && on !== null,
  );
  const judged = worstFirst(repeatable, ({ result }) => result);
  const [chosen] = judged;
  if (!chosen) throw new InputError(`Run ${id} has no job with a result to repeat.`);
  if (judged.length > 1) {
    const lines = judged.map((job) => `  ${job.id}  ${job.result?.verdict}  ${job.class}`);
    console.error(printable(["Repeating the first of this run's jobs:", ...lines].join('\n')));
  }
  return lab.call('GET /api/jobs/:id', { id: chosen.id });
}

function recordedJob(lab: LabClient, job: JobDetail): RecordedResult {
  if (!job.result) throw new InputError(`Job ${job.id} is ${job.state}, and has no result.`);
  if (!REPEATABLE_SUITES.includes(job.suite)) throw new InputError(NOT_REPEATABLE);
  const policy = suiteNamed(job.suite).policySchema.parse(job.spec.policy);
  return { from: 'lab', lab, job, spec: { suite: job.suite, policy }, result: job.result };
}

type Outcome = Pick<StandaloneResult, 'verdict' | 'timings'>;

/** Those that have a result. */
function worstFirst<Item>(items: Item[], resultOf: (item: Item) => Outcome | null): Item[] {
  return ['regression', 'slower', 'unjudged', 'faster', 'pass'].flatMap((outcome) =>
    items.filter((item) => outcomeOf(resultOf(item)) === outcome),
  );
}

/** A confirmed change is worth repeating even where it is only advice. */
function outcomeOf(result: Outcome | null): string | undefined {
  if (result?.verdict !== 'pass') return result?.verdict;
  const changes = new Set<string>(result.timings.map((timing) => timing.result));
  return ['slower', 'faster'].find((change) => changes.has(change)) ?? 'pass';
}
