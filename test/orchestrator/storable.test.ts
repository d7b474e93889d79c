import { expect, test } from 'vitest';
import { storable } from '../../orchestrator/store/storable-json.ts';

test.each([
  [{ list: [{ text: 'a\0b' }] }, { list: [{ text: 'a\uFFFDb' }] }],
  [{ '\uD800': 1 }, { '\uFFFD': 1 }],
  [
    ['😀\uDC00', null],
    ['😀\uFFFD', null],
  ],
])('mends %j', (given, stored) => {
  expect(storable(given)).toEqual(stored);
});

test('leaves alone what PostgreSQL takes', () => {
  const value = { text: '😀 \\u0000', at: new Date() };
  expect(storable(value)).toBe(value);
});
