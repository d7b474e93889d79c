import { CronExpressionParser } from 'cron-parser';
import { messageOf } from '../errors.ts';
import { clocksOf } from '../time-zone.ts';

/** Cron lines, read on the clocks of one time zone. */
export interface Timetable {
  lines: string[];
  timezone: string;
}

export interface DueTime {
  line: string;
  at: Date;
}

const ANY_DAY = new Date(0);

/** Why this is no schedule for a night, or null. */
export function faultOfLine(line: string): string | null {
  const fields = line.split(' ');
  if (fields.length !== 5) {
    return 'a cron line is minute, hour, day, month and weekday, such as `30 2 * * *`';
  }
  // The parser would draw these anew each time, and so would each replica.
  if (fields.some((field) => /(^|,)H/i.test(field))) return '`H` stands for no fixed time';
  try {
    const cron = CronExpressionParser.parse(line, { currentDate: ANY_DAY, tz: 'UTC' });
    if (cron.fields.minute.values.length > 1) return 'it comes due more than once an hour';
    return cron.hasNext() ? null : 'it never comes due';
  } catch (error) {
    return messageOf(error);
  }
}

/** The first instant after `time`. */
export function nextInstant(timetable: Timetable, time: Date): Date | null {
  return instantsDue(timetable, new Date(time.getTime() + 1), time).next;
}

/**
 * The instants from `first` up to `now`, both included, and the one after those. An instant that
 * several lines share comes once, under the first of them.
 */
export function instantsDue(
  { lines, timezone }: Timetable,
  first: Date,
  now: Date,
): { due: DueTime[]; next: Date | null } {
  const clocks = clocksOf(timezone);
  const due = new Map<number, DueTime>();
  let next: Date | null = null;
  for (const line of lines) {
    // Given a zone, the parser skips or keeps a time that the clocks jump by where it starts from.
    const currentDate = new Date(clocks.earliestReading(first.getTime()) - 1000);
    const cron = CronExpressionParser.parse(line, { currentDate, tz: 'UTC' });
    const advance = (): Date => new Date(clocks.instantOf(cron.next().getTime()));
    let at = advance();
    for (; at <= now || at < first; at = advance()) {
      if (at >= first && !due.has(at.getTime())) due.set(at.getTime(), { line, at });
    }
    if (!next || at < next) next = at;
  }
  return { due: [...due.values()].sort((a, b) => a.at.getTime() - b.at.getTime()), next };
}
