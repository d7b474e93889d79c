import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { Catalogue } from '../../../../core/cases/catalogue.ts';
import { findCounterparts } from '../../../../core/cases/counterparts.ts';
import { deathOf } from '../../../../core/engine/process/execution.ts';
import { Transcript } from '../../../../core/engine/process/transcript.ts';
import { readResult } from '../../../../core/ggml/test-output.ts';
import { LineSplitter } from '../../../../core/line-splitter.ts';
import { readBatch } from '../../../../core/suites/ops/plan/batch-report.ts';

const recorded = (name: string) =>
  readFileSync(new URL(`../../../fixtures/recorded/${name}`, import.meta.url));

function transcribe(text: string) {
  const transcript = new Transcript();
  const lines = new LineSplitter((line) => transcript.push(line, 'stdout'));
  lines.push(text);
  lines.end();
  return transcript;
}

const namesIn = (file: string) =>
  transcribe(String(recorded(file))).results.map(({ name }) => name);

const ending = {
  code: 0,
  signal: null,
  stoppedFor: null,
  seconds: 1,
  longestWaitSeconds: 1,
  systemLog: [],
};

it.each(['cold', 'warm'])('reads 24,317 passes from the %s H100 run', (cache) => {
  const transcript = transcribe(String(gunzipSync(recorded(`h100-ops-${cache}.log.gz`))));
  expect(transcript.results.filter(({ verdict }) => verdict === 'passed')).toHaveLength(24_317);
  expect(transcript.results).toHaveLength(29_137);
  expect(transcript).toMatchObject({
    closed: true,
    backend: 'Vulkan0',
    description: 'NVIDIA H100 80GB HBM3',
  });
  expect(transcript.banners.get(0)).toMatchObject({
    driver: 'NVIDIA',
    traits: { 'matrix cores': 'NV_coopmat2' },
  });
});

describe.each(['0.17.0', '0.24.0', '0.27.0', '1.1.1'])('ggml %s', (version) => {
  const catalogue = new Catalogue();
  catalogue.append(namesIn(`ggml-${version}/listing.log`));
  const request = { cases: catalogue.ids(), workers: 1, open: false };
  const sequence = catalogue.sequence(request.cases);
  const read = (text: string, exit = {}) => {
    const transcript = transcribe(text);
    const expected = { catalogue, sequence, request, device: transcript.description };
    return readBatch({ ...ending, ...exit, transcript }, expected);
  };
  const run = String(recorded(`ggml-${version}/test.log`));

  it('runs its cases in the order of its listing, and each gets an outcome', () => {
    expect(namesIn(`ggml-${version}/test.log`)).toEqual(sequence.map((id) => catalogue.nameOf(id)));
    const { seen, death } = read(run);
    expect(death).toBeNull();
    expect(seen.size).toBe(catalogue.names.length);
    expect(new Set(seen.values())).toEqual(new Set(['passed', 'unsupported']));
  });

  it('reads the same through CRLF and timestamps', () => {
    const saved = run.replace(/^/gm, '2026-12-01T07:26:39.7092878Z ').replaceAll('\n', '\r\n');
    expect(read(saved)).toEqual(read(run));
  });

  it('suspects the case after the last name that a killed process printed', () => {
    const file = `ggml-${version}/killed.log`;
    const { death, verdictLost } = read(String(recorded(file)), { code: null, signal: 'SIGKILL' });
    expect(death.suspects).toEqual([sequence[namesIn(file).length]]);
    expect(verdictLost).toHaveLength(['0.17.0', '0.24.0'].includes(version) ? 1 : 0);
  });

  it('names its device in the banner', () => {
    const { banners } = transcribe(String(recorded(`ggml-${version}/stderr.log`)));
    expect(banners.get(0)).toMatchObject({
      name: 'llvmpipe (LLVM 15.0.6, 256 bits)',
      driver: 'llvmpipe',
    });
  });
});

it("finds each of 0.17's cases among those that 1.1.1 renamed", () => {
  const before = namesIn('ggml-0.17.0/listing.log').filter((name) => name.startsWith('SCALE'));
  const after = namesIn('ggml-1.1.1/listing.log');
  expect(before.filter((name) => after.includes(name))).toEqual([]);
  expect(new Set(findCounterparts(after, before).values())).toEqual(new Set(before));
});

it.each([
  ['[ADD] ERR = 1 > 0   ADD(ne=[1,2]): FAIL', 'failed', '[ADD] ERR = 1 > 0'],
  [
    '  ADD(ne=[1,2]): [MUL] NaN at index 0 (Vulkan0=nan CPU=1) OK',
    'passed',
    '[MUL] NaN at index 0 (Vulkan0=nan CPU=1)',
  ],
  ['  ADD(ne=[1,2]): not supported [Vulkan0, CPU] ', 'unsupported', ''],
  ['  ADD(ne=[1,2]): NOT SUPPORTED', 'unsupported', ''],
  ['  ADD(ne=[1,2]): ', null, ''],
])('reads %j', (line, verdict, remarks) => {
  expect(readResult(line)).toEqual({ name: 'ADD(ne=[1,2])', verdict, remarks });
});

it.each([0xc0000005, 0xc0000005 - 2 ** 32])('names the Windows exit code %i', (code) => {
  const { outcome, finding } = deathOf({ ...ending, code, transcript: new Transcript() });
  expect(outcome).toBe('crashed');
  expect(finding.lines).toContain('Process exited with code 0xC0000005');
  expect(finding.summary).toMatch(/access violation/i);
});
