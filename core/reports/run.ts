import type { Side } from '../protocol/job.ts';
import type { Job, Run } from '../protocol/run.ts';
import {
  type Block,
  heading,
  list,
  literal,
  type Phrase,
  paragraph,
  strong,
  table,
  words,
} from './document.ts';
import { type Format, type Style, write } from './format.ts';
import { patternsOf } from './patterns.ts';
import { resultBlocks, verdictWord } from './result.ts';

export function renderRun(run: Run, format: Format, style?: Style): string {
  const [only] = run.jobs.length === 1 ? run.jobs : [];
  const state = run.verdict
    ? verdictWord(run.verdict)
    : strong(`The run is ${run.state}`, 'doubtful');
  const blocks = [
    heading(2, state, only?.result ? `: ${only.result.reason}` : ''),
    sidesLine(run),
    ...list(run.notes.map((note) => [paragraph(note)])),
    ...(only ? loneJobBlocks(only) : manyJobsBlocks(run.jobs)),
  ];
  return write(blocks, format, style);
}

export function sidesLine(run: Run): Block {
  return paragraph(
    literal(run.repository),
    ': ',
    ...sideWords(run.head),
    ' against ',
    ...sideWords(run.base),
    '.',
  );
}

function sideWords({ label, commit, env }: Side): Phrase[] {
  const short = commit?.slice(0, 9);
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    literal(label),
    ...(short && !commit?.startsWith(label) ? words(` (${short})`) : []),
    ...(settings.length > 0 ? [...words(' with '), literal(settings.join(' '))] : []),
  ];
}

function loneJobBlocks({ required, result }: Job): Block[] {
  return [
    ...(required ? [] : [paragraph('The only target is optional, so it does not block.')]),
    ...(result ? resultBlocks(result) : []),
  ];
}

function manyJobsBlocks(jobs: Job[]): Block[] {
  if (jobs.length === 0) return [];
  const rows = jobs.map((job) => [
    nameOf(job),
    job.result?.device
      ? `${job.result.device.name}${job.result.device.software ? ' (software)' : ''}`
      : '',
    job.result ? verdictWord(job.result.verdict) : job.state,
    job.result?.reason ?? '',
  ]);
  return [
    table([['Target', 'Device', 'Verdict', 'Why'], ...rows]),
    ...list(patternsOf(jobs).map((pattern) => [paragraph(pattern)])),
    ...jobs.flatMap((job) =>
      job.result ? [heading(2, nameOf(job)), ...resultBlocks(job.result)] : [],
    ),
  ];
}

export function nameOf({ target, required }: Job): string {
  return `\`${target}\`${required ? '' : ' (optional)'}`;
}
