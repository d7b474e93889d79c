import type { RunItem } from '../protocol/run-list.ts';
import { literal, type Phrase, tableIfAny, words } from './document.ts';
import { minuteOf } from './nightly-list.ts';
import { type ReportStyle, write } from './output-format.ts';
import { verdictWord } from './result.ts';

const MAX_TITLE_LENGTH = 40;

/** The end of a run's id. Its start is the time, which runs of the same minute share. */
export function shortRunId(id: string): string {
  return id.slice(-8);
}

export function renderRunList(runs: RunItem[], style?: ReportStyle): string {
  const rows = runs.map((run) => [
    shortRunId(run.id),
    minuteOf(run.createdAt),
    outcomeOf(run),
    literal(run.repository),
    subjectOf(run),
  ]);
  return write(
    tableIfAny(['Run', 'Started', 'Outcome', 'Repository', 'Head'], rows),
    'terminal',
    style,
  );
}

function outcomeOf({ state, verdict, tally }: RunItem): Phrase[] {
  if (verdict) return [verdictWord(verdict), ...words(state === 'done' ? '' : `, ${state}`)];
  return words(tally.regression > 0 ? `${state}, ${tally.regression} red` : state);
}

function subjectOf({ head, pull, title, trigger }: RunItem): Phrase[] {
  const kind = trigger === 'nightly' || trigger === 'bisection' ? `${trigger}: ` : '';
  const name = pull === null ? head.label : `#${pull}`;
  return [...words(kind), literal(cut(name)), ...words(title ? ` ${cut(title)}` : '')];
}

function cut(text: string): string {
  return text.length > MAX_TITLE_LENGTH ? `${text.slice(0, MAX_TITLE_LENGTH - 1)}…` : text;
}
