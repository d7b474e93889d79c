import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { instantsDue, nextInstant } from '../../../core/config/schedule.ts';

const DAY_MS = 86_400_000;

function dueBetween(lines, timezone, from, to) {
  const { due } = instantsDue({ lines, timezone }, new Date(from), new Date(to));
  return due.map(({ at }) => at.toISOString().slice(5, 16));
}

test.each([
  ['skipped', '30 2 * * *', 'Europe/Berlin', '03-27T01:30', '03-28T01:30', '03-29T00:30'],
  ['shown twice', '30 2 * * *', 'Europe/Berlin', '10-30T00:30', '10-31T00:30', '11-01T01:30'],
  [
    'a skipped midnight',
    '0 0 * * *',
    'America/Santiago',
    '09-04T04:00',
    '09-05T04:00',
    '09-06T03:00',
  ],
  [
    'skipped by half an hour',
    '15 2 * * *',
    'Australia/Lord_Howe',
    '10-01T15:45',
    '10-02T15:45',
    '10-03T15:15',
  ],
])('a time that is %s comes once', (_, line, timezone, ...instants) => {
  const [from, to] = [instants[0], instants[2]].map((time) => `2027-${time}Z`);
  expect(dueBetween([line], timezone, from, to)).toEqual(instants);
  for (const time of instants) {
    expect(dueBetween([line], timezone, `2027-${time}Z`, `2027-${time}Z`)).toEqual([time]);
  }
});

test('a year has one night a day, however often the lab looks', () => {
  const zones = ['Europe/Berlin', 'America/New_York', 'America/Havana', 'Pacific/Chatham', 'UTC'];
  const scene = fc.record({
    timezone: fc.constantFrom(...zones),
    minute: fc.nat(59),
    hour: fc.nat(3),
    pause: fc.integer({ min: DAY_MS / 2, max: 9 * DAY_MS }),
  });
  const property = fc.property(scene, ({ timezone, minute, hour, pause }) => {
    const timetable = { lines: [`${minute} ${hour} * * *`], timezone };
    const first = nextInstant(timetable, new Date('2027-01-01'));
    const end = first.getTime() + 365 * DAY_MS - 1;
    const nights = [];
    for (let now = first.getTime(), next = first; next <= end; now = Math.min(now + pause, end)) {
      const found = instantsDue(timetable, next, new Date(now));
      nights.push(...found.due);
      next = found.next;
    }
    const days = new Intl.DateTimeFormat('en', { timeZone: timezone });
    expect(new Set(nights.map(({ at }) => days.format(at))).size).toBe(365);
    expect(nights).toHaveLength(365);
  });
  fc.assert(property, { seed: 6, numRuns: 10 });
});

test('lines that share an instant make one night, and no lines make none', () => {
  const lines = ['0 3 * * *', '0 3,15 * * sat'];
  expect(dueBetween(lines, 'UTC', '2027-01-01', '2027-01-03')).toEqual([
    '01-01T03:00',
    '01-02T03:00',
    '01-02T15:00',
  ]);
  expect(nextInstant({ lines: [], timezone: 'UTC' }, new Date())).toBeNull();
});

test('a schedule reads the same however it is typed', () => {
  const clean = "nightly:\n  schedule: ['30 2 * * mon-fri']\n  timezone: Europe/Sofia\n";
  const typed =
    '\uFEFFnightly:\r\n  schedule:  30  2 * *\tMON-FRI \r\n  timezone: europe/sofia \r\n';
  const dueOf = (yaml) => {
    const { schedule, timezone } = parseConfig(yaml).nightly;
    return dueBetween(schedule, timezone, '2027-01-01', '2027-01-05');
  };
  expect(dueOf(clean)).toEqual(['01-01T00:30', '01-04T00:30']);
  expect(dueOf(typed)).toEqual(dueOf(clean));
});

test.each([
  ['schedule: 30 2 * *', 'minute, hour, day, month and weekday'],
  ['schedule: 0 30 2 * * *', 'minute, hour, day, month and weekday'],
  ['schedule: 30 25 * * *', /`30 25 \* \* \*`.*25.*0-23/],
  ['schedule: 0 0 31 2 *', /`0 0 31 2 \*`.*(never|day of month)/],
  ['schedule: 0 0 31 2,4 *', /`0 0 31 2,4 \*`.*(never|day of month)/],
  ['schedule: "* 2 * * *"', 'more than once an hour'],
  ['schedule: H 2 * * *', 'no fixed time'],
  ['timezone: Europe/Atlantis', "can't be `Europe/Atlantis`; expected a time zone"],
  ['variants: [no-coopmatt]', 'no-coopmat'],
  ['reference: master', "a commit's id"],
])('`%s` is refused with its line', (entry, cause) => {
  const parse = () => parseConfig(`nightly:\n  ${entry}\n`);
  expect(parse).toThrow(/^vklab\.yml line 2: `nightly\./);
  expect(parse).toThrow(cause);
});
