import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { diagnoseLines } from '../../../core/diagnosis/diagnose.ts';
import { decodeText } from '../../../filesystem/text-decoding.ts';

const folder = new URL('../../fixtures/logs/', import.meta.url);
const read = (name) => decodeText(readFileSync(new URL(name, folder)));
const expected = JSON.parse(read('expected.json'));
const samples = readdirSync(folder).filter((name) => name.endsWith('.log'));

const DRESSES = {
  'colour and CRLF': (line) => `\x1b[0;31m${line}\x1b[0m\r`,
  'GitHub Actions': (line) => `2026-07-16T07:26:39.7092878Z ${line}`,
  'gh run view': (line) => `gpu-vulkan\tRun tests\t2026-07-16T07:26:39.7092878Z ${line}`,
  'the journal': (line) => `okt  8 19:27:35 box run.sh[15732]: ${line}`,
  logcat: (line) => `07-16 07:26:39.709  4242  4250 E ${line}`,
  'a clock': (line) => `[2026-07-16 07:26:39] ${line}`,
  'Compose and CTest': (line) => `llama-1  | 31: ${line}`,
};

describe.each(samples)('%s', (name) => {
  const lines = read(name).split(/\r?\n/);
  const diagnosis = diagnoseLines(lines);

  it('gets its expected diagnosis', () => {
    const { kind, also, device, failedCases } = diagnosis;
    expect({ kind, also, device, failedCases }).toEqual(expected[name]);
    expect(diagnosis.lines.length > 0).toBe(kind !== 'none');
    expect(diagnosis.advice).not.toEqual([]);
  });

  it('reads the same through any logger', () => {
    for (const [logger, dress] of Object.entries(DRESSES)) {
      expect(diagnoseLines(lines.map(dress)), logger).toEqual(diagnosis);
    }
  });
});
