import { expect, test } from 'vitest';
import { dueCheck, restSeconds } from '../../../core/health/device-checks.ts';
import { deservesQuarantine } from '../../../core/health/quarantine.ts';

test.each([
  ['three changes', 'abc', 1, true],
  ['two changes, however often', 'aabb', 1, false],
  ['the last device of a class', 'abcd', 0, false],
])('strikes in %s', (_, trees, fitPeers, expected) => {
  const strikes = [...trees].map((tree) => ({ tree }));
  expect(deservesQuarantine(strikes, fitPeers)).toBe(expected);
});

const now = new Date(1000);
const QUARANTINED = {
  checkedIn: 'boot',
  troubled: false,
  dueAt: now,
  quarantinedAt: now,
  tries: 0,
};
const dueFor = (changes) =>
  dueCheck({ ...QUARANTINED, ...changes }, { setting: 'boot', abilities: ['reboot'], now });

test('a quarantine takes each step that is allowed once, and then only checks', () => {
  expect([0, 1].map((tries) => dueFor({ tries }).recovery)).toEqual(['reboot', null]);
});

test('a resting device is left alone, unless it has rebooted', () => {
  const dueAt = new Date(2000);
  expect(dueFor({ dueAt })).toBeNull();
  expect(dueFor({ dueAt, checkedIn: 'earlier' })).toEqual({ cause: 'joined', recovery: null });
  expect([0, 1, 2, 600].map(restSeconds)).toEqual([15, 60, 240, 4 * 3600]);
});
