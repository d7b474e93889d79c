import { CronExpressionParser } from 'cron-parser';
import { messageOf } from '../errors.ts';

/** Cron lines, read on the clocks of one time zone. */
export interface Timetable {
  lines: string[];
  timezone: string;
}

export interface Instant {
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

export function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}

/** The first instant after `time`. Of lines that share it, the first one names it. */
export function nextInstant({ lines, timezone }: Timetable, time: Date): Instant | null {
  const instants = lines.map((line) => {
    const cron = CronExpressionParser.parse(line, { currentDate: time, tz: timezone });
    return { line, at: cron.next().toDate() };
  });
  return instants.sort((a, b) => a.at.getTime() - b.at.getTime())[0] ?? null;
}

/** The instants from `first` up to `now`, both included, and the one after those. */
export function instantsDue(
  timetable: Timetable,
  first: Date,
  now: Date,
): { due: Instant[]; next: Instant | null } {
  const due: Instant[] = [];
  let next = nextInstant(timetable, new Date(first.getTime() - 1000));
  while (next && next.at <= now) {
    due.push(next);
    next = nextInstant(timetable, next.at);
  }
  return { due, next };
}
