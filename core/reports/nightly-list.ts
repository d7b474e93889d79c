import type { Night, Nights, Schedule } from '../protocol/night.ts';
import { listed, shortId } from '../text-format.ts';
import { type Block, literal, type Phrase, paragraph, tableIfAny, words } from './document.ts';
import { type ReportFormat, write } from './output-format.ts';
import { verdictWord } from './result.ts';

export const minuteOf = (time: string): string => `${time.slice(0, 16).replace('T', ' ')} UTC`;

/** A repository's schedule, and a row for each night. */
export function renderNights({ branch, schedule, nights }: Nights, format: ReportFormat): string {
  const following =
    branch === null
      ? [paragraph('The lab follows no branch, so nights only start by hand.')]
      : [paragraph('Nights follow ', literal(branch), '. ', whenOf(schedule))];
  const problem = schedule?.problem ? [paragraph(`At the last look: ${schedule.problem}`)] : [];
  return write([...following, ...problem, ...nightsTable(nights)], format);
}

function whenOf(schedule: Schedule | null): string {
  if (!schedule) return 'Its schedule has not been read yet.';
  if (!schedule.nextAt) return 'No `nightly.schedule` is in force.';
  const lines = listed(schedule.lines.map((line) => `\`${line}\``));
  return `They are due at ${lines} in ${schedule.timezone}, next on ${minuteOf(schedule.nextAt)}.`;
}

function nightsTable(nights: Night[]): Block[] {
  const rows = nights.map((night) => [
    minuteOf(night.dueAt) + (night.schedule ? '' : ', by hand'),
    shortId(night.commit ?? ''),
    outcomeOf(night),
    night.runId ?? night.reason ?? '',
  ]);
  return tableIfAny(['Due', 'Commit', 'Outcome', 'Run, or why none'], rows);
}

function outcomeOf({ verdict, state, isNarrowed }: Night): Phrase[] {
  const narrowed = isNarrowed ? ', narrowed' : '';
  if (!verdict) return words(state + narrowed);
  return [verdictWord(verdict), ...words((state === 'done' ? '' : `, ${state}`) + narrowed)];
}
