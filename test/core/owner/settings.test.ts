import { expect, test } from 'vitest';
import { parseOwnerSettings } from '../../../core/owner/settings.ts';
import { closedUntil } from '../../../core/owner/working-hours.ts';

const parse = (yaml) => parseOwnerSettings('owner.yml', yaml);

test('without settings nothing is held back, and nothing is opted in to', () => {
  expect(parse('')).toEqual({
    repositories: [],
    hours: [],
    idleOnly: false,
    idleSeconds: 300,
    disk: { freeBytes: 2 ** 30 },
    downloads: { models: true, bundles: true },
    allow: { reboots: false, idleBuilds: false, idleWarmUps: false, displayHangs: false },
    hooks: {},
  });
});

test('a file reads the same however it was saved', () => {
  const lines = [
    '\uFEFFmemory: 1.5 gb ',
    '',
    'idle-only: Yes',
    'hooks:',
    '  power-cycle: plug "a b"',
  ];
  expect(parse(lines.join('\r\n'))).toMatchObject({
    memoryBytes: 1.5 * 2 ** 30,
    idleOnly: true,
    hooks: { powerCycle: ['plug', 'a b'] },
  });
});

test.each([
  ['cores: 2\nidleonly: true', 'line 2: unknown key `idleonly`; did you mean `idle-only`?'],
  ['disk:\n  keep: 20', 'line 2: `disk.keep` must be a size such as `8 GiB`'],
  ['hours:\n  - sat\n  - mon 25:00-26:00', "line 3: `hours` can't be `mon 25:00-26:00`"],
  ['hours: weekends', "line 1: `hours` can't be `weekends`"],
  ['hours: 8:00-8:00', "line 1: `hours` can't be `8:00-8:00`"],
  ['repositories: []', 'line 1: `repositories` needs a value'],
  ['repositories: ["a/b,c/d"]', 'line 1: `repositories` must be a name such as'],
  ['timezone: Mars', "line 1: `timezone` can't be `Mars`"],
  ['cores: 0', 'line 1: `cores` must be a whole number above 0'],
])('%j is refused', (yaml, message) => {
  expect(() => parse(yaml)).toThrow(`owner.yml ${message}`);
});

test.each([
  ['who | grep -q ana', '|'],
  ['pgrep steam >/dev/null', '>'],
  ['pgrep steam && pgrep obs', '&'],
  ['~/bin/busy', '~'],
  ['test -e $HOME/busy', '$'],
  ['C:\\tools\\busy.exe', '\\'],
])('the hook %s is refused, as no shell reads its %s', (line, sign) => {
  expect(() => parse(`hooks:\n  busy: ${line}`)).toThrow(`line 2: \`hooks.busy\` has \`${sign}\``);
});

test.each([
  ["sh -c 'who | grep -q $USER'", ['sh', '-c', 'who | grep -q $USER']],
  ['pgrep -x "steam|obs$" a~b', ['pgrep', '-x', 'steam|obs$', 'a~b']],
  ['[C:\\tools\\busy.exe]', ['C:\\tools\\busy.exe']],
])('the hook %s is taken as it is written', (line, words) => {
  expect(parse(`hooks:\n  busy: ${line}`).hooks.busy).toEqual(words);
});

// The 5th of January 2026 is a Monday, and Sofia is then two hours ahead of UTC, and three in July.
test.each([
  ['mon-fri 22:00-07:00', '2026-01-05T19:59Z', 'Mon 22:00'],
  ['mon-fri 22:00-07:00', '2026-01-05T20:00Z', null],
  ['mon-fri 22:00-07:00', '2026-07-06T19:00Z', null],
  ['mon-fri 22:00-07:00', '2026-01-10T04:59Z', null],
  ['mon-fri 22:00-07:00', '2026-01-10T05:00Z', 'Mon 22:00'],
  ['mon-fri 22:00-07:00', '2026-01-05T01:00Z', 'Mon 22:00'],
  ['Sunday 23:00 – 1:00', '2026-01-04T22:30Z', null],
  ['sat-mon', '2026-01-05T21:59Z', null],
  ['[sat-mon, 9:00-17:00]', '2026-01-05T22:00Z', 'Tue 09:00'],
])('hours of %s at %s are closed until %s', (line, time, until) => {
  const { hours, timeZone } = parse(`hours: ${line}\ntimezone: Europe/Sofia`);
  expect(closedUntil(hours, new Date(time), timeZone)).toBe(until);
});
