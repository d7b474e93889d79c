import { sum } from 'simple-statistics';
import type { Bisection, BisectionStep, Cause } from '../protocol/bisection.ts';
import { count, shortId } from '../text-format.ts';
import { blameBlocks } from './blame.ts';
import { type Block, code, heading, literal, type Phrase, table } from './document.ts';
import { type ReportFormat, type ReportStyle, write } from './output-format.ts';
import { describeProgress } from './progress.ts';

const MAX_NAMES_SHOWN = 5;

const DOING: Record<BisectionStep['purpose'], string> = {
  check: 'checking',
  search: 'trying',
  confirm: 'confirming',
};

export function renderBisection(
  bisection: Bisection,
  format: ReportFormat,
  style?: ReportStyle,
): string {
  const { good, bad, commits, steps, target } = bisection;
  const builds = count(sum(steps.map((step) => step.builds)), 'build');
  const range = `${count(commits, 'commit')} of ${shortId(good.id)}..${shortId(bad.id)}`;
  const place = target === null ? [] : [' on ', literal(target)];
  const blocks = [
    ...bisection.causes.flatMap(causeBlocks),
    heading(2, `${count(steps.length, 'step')} and ${builds} for the ${range}`, ...place),
    table([['Step', 'Commit', 'Against', 'Outcome', 'Subject'], ...steps.map(rowOf)]),
  ];
  return write(blocks, format, style);
}

function causeBlocks({ title, symptoms, blame }: Cause): Block[] {
  const names = symptoms.map(({ name }) => name).filter(Boolean);
  const hidden = names.length - MAX_NAMES_SHOWN;
  const lines = [...names.slice(0, MAX_NAMES_SHOWN), ...(hidden > 0 ? [`and ${hidden} more`] : [])];
  return [heading(2, title), ...blameBlocks(blame), ...(lines.length > 0 ? [code(lines)] : [])];
}

function rowOf({ purpose, base, head, outcome }: BisectionStep): (string | Phrase)[] {
  const seen = outcome.replaceAll('-', ' ');
  return [purpose, shortId(head.id), shortId(base.id), seen, literal(head.subject)];
}

export function describeBisectionProgress({ steps }: Bisection): string {
  const step = steps.at(-1);
  if (step?.outcome !== 'running') return 'choosing a commit';
  const activity = step.progress ? `: ${describeProgress(step.progress)}` : '';
  return `step ${steps.length}, ${DOING[step.purpose]} ${shortId(step.head.id)}${activity}`;
}
