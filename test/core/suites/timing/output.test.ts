import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readBenchRow, readPerfRow } from '../../../../core/ggml/timing-output.ts';
import { TimingTranscript } from '../../../../core/suites/timing/transcript.ts';

test("reads an H100's SQL rows", () => {
  const lines = readFileSync('test/fixtures/recorded/h100-perf.sql.log', 'utf8').split('\n');
  const rows = lines.flatMap((line) => readPerfRow(line) ?? []);
  expect(new Set(rows.map(({ name }) => name)).size).toBe(16);
  expect(rows.filter(({ time }) => time === null)).toHaveLength(2);
  expect(rows[0]).toEqual({
    name: 'RMS_NORM(type=f32,ne=[4096,1,1,1],v=0,eps=0.000001,inplace=0)',
    time: '3.727817',
    rate: { amount: 8.186948 * 2 ** 30, unit: 'byte' },
  });
});

test('reads a console row, and the lines of the perf logger', () => {
  const transcript = new TimingTranscript();
  const row =
    '  MUL_MAT(n=1):   68160 runs -    14.84 us/run - 117.44 MFLOP/run - \x1b[1;34m  7.50 TFLOPS\x1b[0m';
  transcript.push(row, 'stdout');
  for (const line of ['GLU: 2 x 76.5 us = 153 us', 'Total time: 153 us.', 'GLU: 1 x 7 us']) {
    transcript.push(line, 'stderr');
  }
  expect(transcript.perfRows).toEqual([
    { name: 'MUL_MAT(n=1)', time: '14.84', rate: { amount: 7.5e12, unit: 'flop' } },
  ]);
  expect([...transcript.profile]).toEqual([['GLU', 160]]);
});

test("reads llama-bench's row even where it is not JSON", () => {
  const row = readBenchRow('{"gpu_info": "GPU", "avg_ts": -nan, "samples_ts": [ inf, inf ]}');
  expect(row).toEqual({ gpu_info: 'GPU', avg_ts: '-nan' });
  expect(readBenchRow('{"gpu_info": "GPU", "avg_ts": 1')).toBeNull();
});
