import { expect, test } from 'vitest';
import {
  DEFAULT_PHONE_LIMITS,
  exceededLimitIn,
} from '../../../../agent/transports/android/battery-and-heat.ts';

const RESTED = { present: true, level: 30, scale: 100, temperature: 400, 'Thermal Status': 1 };

test.each([
  [{}, null],
  [{ level: 29 }, 'its battery is at 29%'],
  [{ level: 51, scale: 255 }, 'its battery is at 20%'],
  [{ temperature: 401 }, 'its battery is at 40.1 °C'],
  [{ 'Thermal Status': 2 }, 'Android is slowing it down to cool'],
  [{ present: false, level: 0 }, null],
])('a phone that reports %j rests because: %s', (change, reason) => {
  const lines = Object.entries({ ...RESTED, ...change }).map((field) => `  ${field.join(': ')}`);
  expect(exceededLimitIn(lines, DEFAULT_PHONE_LIMITS)).toBe(reason);
});

test('a board with no such services never rests', () => {
  expect(exceededLimitIn(["Can't find service: battery"], DEFAULT_PHONE_LIMITS)).toBeNull();
});
