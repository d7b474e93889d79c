const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const DAY = 24 * 60;
const WEEK = 7 * DAY;

/** A stretch of the week, in minutes. It starts so long after Monday's midnight. */
export interface WorkingPeriod {
  start: number;
  length: number;
}

const LINE = /^(?:([a-z]+)(?:-([a-z]+))?)? ?(?:(\d\d?:\d\d)-(\d\d?:\d\d))?$/;

/**
 * Reads `mon-fri 22:00-07:00`, `sat-sun` or `9:00-17:00`, and gives null for anything else. Hours
 * that pass midnight belong to the day on which they start.
 */
export function parseHours(line: string): WorkingPeriod[] | null {
  const plain = line
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/ ?[-–] ?/g, '-');
  const match = LINE.exec(plain);
  if (!match) return null;
  const [, firstDay, lastDay = firstDay, from = '0:00', to = '24:00'] = match;
  const [first, last] = [dayOf(firstDay ?? 'mon'), dayOf(lastDay ?? 'sun')];
  const [opens, closes] = [minuteOf(from), minuteOf(to)];
  if (Math.min(first, last, opens, closes) < 0 || opens === closes) return null;
  const length = modulo(closes - opens, DAY) || DAY;
  return Array.from({ length: modulo(last - first, 7) + 1 }, (_, later) => ({
    start: modulo((first + later) * DAY + opens, WEEK),
    length,
  }));
}

/** When work may next start, such as `Mon 22:00`, or null if it may now or no hours are set. */
export function closedUntil(hours: WorkingPeriod[], now: Date, timeZone?: string): string | null {
  const minute = minuteOfWeek(now, timeZone);
  const isOpen = hours.some(({ start, length }) => modulo(minute - start, WEEK) < length);
  if (isOpen || hours.length === 0) return null;
  const wait = Math.min(...hours.map(({ start }) => modulo(start - minute, WEEK)));
  const aMonday = Date.UTC(2024, 0, 1);
  return clockIn('UTC').format(aMonday + (minute + wait) * 60_000);
}

function minuteOfWeek(now: Date, timeZone: string | undefined): number {
  const parts = clockIn(timeZone).formatToParts(now);
  const { weekday = '', hour, minute } = Object.fromEntries(parts.map((it) => [it.type, it.value]));
  return dayOf(weekday.toLowerCase()) * DAY + minuteOf(`${hour}:${minute}`);
}

function clockIn(timeZone: string | undefined): Intl.DateTimeFormat {
  const fields = { weekday: 'short', hour: '2-digit', minute: '2-digit' } as const;
  return new Intl.DateTimeFormat('en-GB', { ...fields, hourCycle: 'h23', timeZone });
}

function dayOf(name: string): number {
  return name.length < 3 ? -1 : DAYS.findIndex((day) => day.startsWith(name));
}

function minuteOf(time: string): number {
  const [hours = 0, minutes = 0] = time.split(':').map(Number);
  const minute = hours * 60 + minutes;
  return minutes < 60 && minute <= DAY ? minute : -1;
}

function modulo(number: number, period: number): number {
  return ((number % period) + period) % period;
}
