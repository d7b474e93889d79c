import type { Side } from '../protocol/job.ts';
import { pageUrl } from '../protocol/page-urls.ts';
import type { JobResult } from '../protocol/result.ts';
import type { Job, Run } from '../protocol/run.ts';
import { shortId } from '../text-format.ts';
import { statisticsBlocks } from './compilation.ts';
import { deviceLabel } from './device.ts';
import {
  type Block,
  bullets,
  heading,
  link,
  list,
  literal,
  type Phrase,
  paragraph,
  strong,
  tableIfAny,
  words,
} from './document.ts';
import { patternsOf } from './failure-patterns.ts';
import { impactAcross } from './impact.ts';
import { factBlocks } from './job-facts.ts';
import { jobName } from './job-name.ts';
import { type ReportFormat, type ReportStyle, write } from './output-format.ts';
import { findingBlocks, resultBlocks, verdictWord } from './result.ts';
import { runShaderBlocks } from './shaders.ts';
import { timingBlocks, timingTable } from './timing/tables.ts';

export function renderRun(run: Run, format: ReportFormat, style?: ReportStyle): string {
  const [only] = run.jobs.length === 1 ? run.jobs : [];
  const shaders = runShaderBlocks(run);
  const blocks = [
    heading(2, stateWord(run), only?.result ? `: ${only.result.reason}` : ''),
    sidesLine(run),
    ...bullets(run.notes),
    ...shaders,
    ...(only ? loneJobBlocks(only, shaders.length > 0) : manyJobsBlocks(run.jobs)),
  ];
  return write(blocks, format, style);
}

export function stateWord({ verdict, state }: Run): Phrase {
  return verdict ? verdictWord(verdict) : strong(`The run is ${state}`, 'doubtful');
}

export function sidesLine({ repository, base, head }: Run): Block {
  const sides = [...sideWords(head), ' against ', ...sideWords(base)];
  return paragraph(literal(repository), ': ', ...sides, '.');
}

function sideWords({ label, commit, env }: Side): Phrase[] {
  const short = commit && shortId(commit);
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    literal(label),
    ...(short && !commit?.startsWith(label) ? words(` (${short})`) : []),
    ...(settings.length > 0 ? [...words(' with '), literal(settings.join(' '))] : []),
  ];
}

function loneJobBlocks({ required, result }: Job, shadersTold: boolean): Block[] {
  return [
    ...(required ? [] : [paragraph('The only target is optional, so it does not block.')]),
    ...(result ? resultBlocks(result, shadersTold) : []),
  ];
}

/** A job that timed something has a column in the table of timings, in place of a row. */
function manyJobsBlocks(jobs: Job[]): Block[] {
  const conclusions = timedJobs(jobs).map(({ job, result }) => [
    paragraph(`${targetOf(job)}: `, verdictWord(result.verdict), `. ${result.reason}`),
  ]);
  return [
    ...verdictTable(jobs.filter(({ result }) => !result?.timingSummary)),
    ...bullets([...impactAcross(jobs), ...patternsOf(jobs)]),
    ...list(conclusions),
    ...timingSection(jobs),
    ...statisticsSection(jobs),
    ...jobs.flatMap((job) =>
      job.result
        ? [heading(2, headingOf(job)), ...factBlocks(job.result), ...findingBlocks(job.result)]
        : [],
    ),
  ];
}

function timedJobs(jobs: Job[]): { job: Job; result: JobResult }[] {
  return jobs.flatMap((job) => (job.result?.timingSummary ? [{ job, result: job.result }] : []));
}

/** One table of all these jobs' timings. */
export function timingSection(jobs: Job[]): Block[] {
  const timed = timedJobs(jobs);
  if (timed.length < 2) return timed.flatMap(({ result }) => timingBlocks(result));
  return timingTable(
    timed.map(({ job, result }) => ({ target: targetOf(job), device: deviceOf(job), result })),
  );
}

/** One table of what all these jobs' compilers said. */
export function statisticsSection(jobs: Job[]): Block[] {
  return statisticsBlocks(
    jobs.map((job) => ({ device: deviceOf(job), compilation: job.result?.compilation })),
  );
}

function verdictTable(jobs: Job[]): Block[] {
  const rows = jobs.map((job) => [
    nameOf(job),
    deviceOf(job),
    job.result ? verdictWord(job.result.verdict) : job.state,
    job.result?.reason ?? '',
  ]);
  return tableIfAny(['Target', 'Device', 'Verdict', 'Why'], rows);
}

export function deviceOf({ result }: Job): string {
  return result ? deviceLabel(result) : '';
}

function targetOf({ target, required }: Job): string {
  return `\`${target}\`${required ? '' : ' (optional)'}`;
}

export function nameOf(job: Job): string {
  return jobName({ ...job, target: targetOf(job) });
}

/** One target has many compile-only devices, so a section of its job must say which. */
export function headingOf(job: Job): string {
  return job.result?.device?.compileOnly ? `${targetOf(job)} as ${deviceOf(job)}` : nameOf(job);
}

/** The last line of a run's report: where the dashboard tells the rest. */
export function renderAddress(labUrl: string, runId: string, format: ReportFormat): string {
  const url = pageUrl(labUrl, 'runs', runId);
  const words = format === 'markdown' ? link('The whole run', url) : `The whole run: ${url}`;
  return write([paragraph(words)], format);
}
