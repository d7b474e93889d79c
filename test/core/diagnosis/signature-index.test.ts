import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { RULES } from '../../../core/diagnosis/rules/rules.ts';
import { SignatureIndex } from '../../../core/diagnosis/signature-index.ts';
import { CASES } from './cases.ts';

it('finds what trying every pattern on every line finds', () => {
  const folder = new URL('../../fixtures/logs/', import.meta.url);
  const samples = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), 'utf8'));
  const logs = [...samples, ...CASES.map(([, , log]) => log)].join('\n');
  const signs = RULES.flatMap(({ patterns }) => patterns.map((each) => ({ patterns: [each] })));
  const index = new SignatureIndex(signs);
  for (const line of `${logs}\n${logs.toUpperCase()}`.split('\n')) {
    const expected = signs.filter(({ patterns }) => patterns[0].test(line));
    expect(new Set(index.match(line))).toEqual(new Set(expected));
  }
});

it.each([/abc/, /either|other/, /(optional)?ab/, /abcd?/])('refuses to file %s', (pattern) => {
  expect(() => new SignatureIndex([{ patterns: [pattern] }])).toThrow('plain characters');
});
