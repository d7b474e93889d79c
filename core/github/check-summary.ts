import { asTwin } from '../devices/classes.ts';
import { groupBy } from '../group-by.ts';
import { nameOfShader } from '../layer/shader-names.ts';
import type { JobResult } from '../protocol/result.ts';
import type { Job, Run } from '../protocol/run.ts';
import { deviceLabel } from '../reports/device.ts';
import {
  type Block,
  bullets,
  code,
  heading,
  link,
  literal,
  paragraph,
  table,
} from '../reports/document.ts';
import { patternsOf } from '../reports/failure-patterns.ts';
import { factBlocks } from '../reports/job-facts.ts';
import { describeProgress } from '../reports/progress.ts';
import { findingBlocks, verdictWord } from '../reports/result.ts';
import { headingOf, nameOf, sidesLine, statisticsSection, timingSection } from '../reports/run.ts';
import { runShaderBlocks } from '../reports/shaders.ts';
import { count } from '../text-format.ts';
import { type CheckState, knownResult } from './check-state.ts';
import { addressOf, type CommitReport } from './commit-report.ts';

/** The verdict and its reason in one line, for the jobs that decide a check. */
export function headline(state: CheckState, jobs: Job[], run: Run | null): string {
  const why = (verdict: JobResult['verdict']): string => {
    const those = jobs.filter((job) => knownResult(job)?.verdict === verdict);
    const [first] = those;
    if (!first) return `: ${run?.notes[0] ?? 'nothing was tested.'}`;
    const others = those.length > 1 ? ` and ${count(those.length - 1, 'more job')}` : '';
    const where = jobs.length > 1 ? ` on \`${first.target}\`${others}` : '';
    return `${where}: ${knownResult(first)?.reason}`;
  };
  switch (state) {
    case 'pass':
      return jobs.length > 1 ? `Pass: none of ${jobs.length} jobs blocks.` : `Pass${why('pass')}`;
    case 'regression':
      return `Regression${why('regression')}`;
    case 'failing':
      return `Regression so far${why('regression')}`;
    case 'unjudged':
      return `Unjudged${why('unjudged')}`;
    case 'queued':
      return `Queued: ${jobs[0] ? activityOf(jobs[0]).replace(/^waiting: /, '') : 'planning the jobs'}`;
    case 'running':
      return `Running: ${progressOf(jobs)}`;
    case 'cancelled':
      return 'Cancelled before there was a verdict';
    case 'skipped':
      return 'Skipped: no file that starts a run was changed';
    case 'awaiting-approval':
      return 'Waiting for approval by someone with write access';
    case 'held':
      return 'Waiting for another pull request';
    case 'nothing-required':
      return 'No target is required, so none blocks';
  }
}

function progressOf(jobs: Job[]): string {
  if (jobs.length === 1 && jobs[0]) return activityOf(jobs[0]);
  return `${jobs.filter(({ result }) => result).length} of ${jobs.length} jobs judged`;
}

function activityOf({ progress, state }: Job): string {
  return progress ? describeProgress(progress) : state;
}

/** A report on some of a run's jobs. Each section keeps its beginning when room is short. */
export function summarySections(report: CommitReport, title: string, jobs: Job[]): Block[][] {
  const { run, problem } = report;
  if (!run) return [[heading(2, title), code([problem.message]), ...bullets(report.notes)]];
  const notes = [...report.notes, ...acceptanceNote(report), ...run.notes];
  const address = addressOf(report);
  return [
    [heading(2, title), sidesLine(run), ...bullets(notes)],
    ...(jobs.length > 1 ? [overview(jobs)] : []),
    runShaderBlocks(run),
    ...findingSections(jobs),
    timingSection(jobs),
    statisticsSection(jobs),
    ...jobs.map((job) => deviceSection(report, job)),
    checkoutSection(report, jobs),
    address ? [paragraph(link('The whole run', address))] : [],
  ];
}

function acceptanceNote({ acceptance }: CommitReport): string[] {
  if (!acceptance) return [];
  const { by, reason } = acceptance;
  return [`\`${by}\` accepted this commit's lost support, weakened tests and slowdowns: ${reason}`];
}

function overview(jobs: Job[]): Block[] {
  const rows = jobs.map((job) => {
    const result = knownResult(job);
    return [
      nameOf(job),
      result?.device ? literal(deviceLabel(result)) : classOfJob(job),
      job.result ? verdictWord(job.result.verdict) : job.state,
      result?.reason ?? (job.progress ? describeProgress(job.progress) : ''),
    ];
  });
  return [table([['Target', 'Device', 'Verdict', 'Why'], ...rows]), ...bullets(patternsOf(jobs))];
}

function classOfJob({ class: name, twin }: Job): string {
  return name && twin ? asTwin(name, twin) : (name ?? '');
}

/** What regressed comes first, and what several targets found alike is told once. */
function findingSections(jobs: Job[]): Block[][] {
  const found = jobs.flatMap((job) => {
    const result = knownResult(job);
    const blocks = result ? findingBlocks(result) : [];
    return result && blocks.length > 0 ? [{ job, result, blocks }] : [];
  });
  const alike = groupBy(found, ({ job, result: { verdict, explanations } }) =>
    JSON.stringify(
      explanations.length > 0
        ? [verdict, explanations.map(({ change, title }) => [change, title])]
        : job.id,
    ),
  );
  const passes = ([{ result }]: [{ result: JobResult }, ...unknown[]]): number =>
    Number(result.verdict !== 'regression');
  return [...alike.values()]
    .sort((a, b) => passes(a) - passes(b))
    .map(([{ job, blocks }, ...others]) => {
      if (jobs.length === 1) return blocks;
      const same = others.map((each) => headingOf(each.job)).join(', ');
      return [heading(2, `On ${headingOf(job)}`, same && `, and alike on ${same}`), ...blocks];
    });
}

function deviceSection(report: CommitReport, job: Job): Block[] {
  if (!job.result) return [];
  const log = job.attempts > 0 && addressOf(report, job);
  const blocks = [
    ...factBlocks(job.result),
    ...(log ? [paragraph(link('Log', log))] : []),
    ...shaderLinks(report, job),
  ];
  return blocks.length > 0 ? [heading(3, `How ${headingOf(job)} ran`), ...blocks] : [];
}

function shaderLinks({ publicUrl }: CommitReport, { id, result }: Job): Block[] {
  const shaders = result?.explanations.flatMap(({ finding }) => finding?.shader ?? []) ?? [];
  const saved = new Map(shaders.filter((it) => it.saved).map((it) => [it.key, it]));
  return [...(publicUrl ? saved : [])].map(([key, shader]) =>
    paragraph(
      link(`SPIR-V of ${nameOfShader(shader)}`, `${publicUrl}/api/jobs/${id}/shaders/${key}`),
    ),
  );
}

function checkoutSection({ checkout }: CommitReport, jobs: Job[]): Block[] {
  const reproducible = jobs.some((job) =>
    knownResult(job)?.explanations.some(({ command }) => command),
  );
  if (checkout.length === 0 || !reproducible) return [];
  return [paragraph('To reproduce, first make the merge that was judged:'), code(checkout, 'sh')];
}
