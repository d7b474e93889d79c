import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Catalogue } from '../../../core/cases/catalogue.ts';
import { Transcript } from '../../../core/engine/process/transcript.ts';
import { findingSchema } from '../../../core/protocol/finding.ts';
import { timeSchema, troubleSchema } from '../../../core/protocol/timing.ts';
import { outputDriftIn, stepsOf } from '../../../core/suites/model/server-replies.ts';
import { ModelTranscript } from '../../../core/suites/model/transcript.ts';
import { readBatch } from '../../../core/suites/ops/plan/batch-report.ts';
import { caseSample, modelSample } from '../../../core/suites/timing/samples.ts';
import { TimingTranscript } from '../../../core/suites/timing/transcript.ts';
import {
  cut,
  damaged,
  forAll,
  garbled,
  inPieces,
  linesOf,
  withNoise,
} from '../../support/damage.ts';

const recorded = (name: string) => readFileSync(`test/fixtures/recorded/${name}`, 'utf8');

function executionOf<Kind extends Transcript>(transcript: Kind, stdout: string, stderr = '') {
  for (const line of linesOf(stderr)) transcript.push(line, 'stderr');
  for (const line of linesOf(stdout)) transcript.push(line, 'stdout');
  const times = { seconds: 1, longestWaitSeconds: 1, silentSeconds: 0 };
  return { transcript, code: 0, signal: null, stoppedFor: null, systemLog: [], ...times };
}

describe.each(['0.17.0', '1.1.1'])('test-backend-ops %s', (version) => {
  const listing = executionOf(new Transcript(), recorded(`ggml-${version}/listing.log`));
  const catalogue = new Catalogue();
  catalogue.append(listing.transcript.results.map(({ name }) => name));
  const request = { cases: catalogue.ids(), workers: 1, open: false };
  const sequence = catalogue.sequence(request.cases);

  function read(stdout: string) {
    const transcript = new Transcript((name) => catalogue.idOf(name) !== undefined);
    const expected = { catalogue, sequence, request, device: listing.transcript.description };
    return readBatch(executionOf(transcript, stdout), expected);
  }

  function outcomesIn(stdout: string) {
    return [...read(stdout).seen].map(([id, seen]) => `${id} ${seen.outcome ?? seen}`);
  }

  let passes = 0;
  const run = recorded(`ggml-${version}/test.log`).replace(/(?<=\): \S+)OK/g, (word) =>
    passes++ % 2 ? 'FAIL' : word,
  );
  const truth = outcomesIn(run);
  const untruthsIn = (stdout: string) => outcomesIn(stdout).filter((it) => !truth.includes(it));

  test('has every outcome to lose', () => {
    const outcomes = new Set(truth.map((it) => it.split(' ')[1]));
    expect(outcomes).toEqual(new Set(['passed', 'failed', 'unsupported']));
  });

  test('gives the same lines in any pieces, with either ending', () => {
    const pieces = fc.constantFrom(run, run.replaceAll('\n', '\r\n')).chain(inPieces);
    forAll(pieces, (all) => expect(linesOf(...all)).toEqual(run.trimEnd().split('\n')));
  });

  test('cut off, has only true outcomes, and is a death unless it has them all', () => {
    forAll(cut(run), (stdout) => {
      const { seen, verdictLost, death } = read(stdout);
      expect(untruthsIn(stdout)).toEqual([]);
      expect(death === null).toBe(seen.size + verdictLost.length === truth.length);
    });
  });

  test("gives no case its neighbour's verdict when a line loses its end", () => {
    const lines = run.split('\n');
    const loss = fc.tuple(fc.noBias(fc.nat(lines.length - 2)), fc.nat(20));
    forAll(loss, ([at, lost]) => {
      const joined = lines[at].slice(0, lines[at].length - lost) + lines[at + 1];
      const stdout = lines.toSpliced(at, 2, joined).join('\n');
      expect(untruthsIn(stdout)).toEqual([]);
    });
  });

  test('loses no outcome among noise', () => {
    forAll(withNoise(run), (stdout) => expect(outcomesIn(stdout)).toEqual(truth));
  });

  test('passes no failing case when it is garbled', () => {
    forAll(garbled(run), (stdout) => {
      expect(untruthsIn(stdout).filter((it) => it.endsWith('passed'))).toEqual([]);
    });
  });

  test('gives findings that the lab accepts, whatever is done to it', () => {
    forAll(damaged([run, recorded('h100-perf.sql.log')]), (stdout) => {
      const { seen, death } = read(stdout);
      for (const what of [...seen.values(), death?.failure]) {
        findingSchema.optional().parse(what?.finding);
      }
    });
  });
});

const ON_GPU = { backend: 'Vulkan0', device: 'NVIDIA H100 80GB HBM3' };
const NAME = 'RMS_NORM(type=f32,ne=[4096,1,1,1],v=0,eps=0.000001,inplace=0)';

const timeCase = (stdout: string) =>
  caseSample(executionOf(new TimingTranscript(), stdout), NAME, ON_GPU);
const timeModel = (stdout: string) =>
  modelSample(executionOf(new TimingTranscript(), stdout), 128, ON_GPU);

describe.each([
  ['perf --output sql', timeCase, /^[\s\S]*?INSERT.*\n/.exec(recorded('h100-perf.sql.log'))[0]],
  ['perf', timeCase, `  ${NAME}:   68160 runs -    14.84 us/run -  32 kB/run -  8.19 GB/s\n`],
  [
    'llama-bench',
    timeModel,
    `{"gpu_info": "${ON_GPU.device}", "n_gpu_layers": 99, "avg_ts": 1234.56}\n`,
  ],
])('%s', (_, sampleIn, whole) => {
  const { microseconds } = sampleIn(whole).time;

  test('cut off, gives the true time or none', () => {
    forAll(cut(whole), (stdout) => {
      expect([microseconds, undefined]).toContain(sampleIn(stdout).time?.microseconds);
    });
  });

  test('gives its time among noise', () => {
    forAll(withNoise(whole), (stdout) => expect(sampleIn(stdout)).toEqual(sampleIn(whole)));
  });

  test('gives a sample that the lab accepts, whatever is done to it', () => {
    forAll(damaged([whole]), (stdout) => {
      const { time, trouble } = sampleIn(stdout);
      timeSchema.or(troubleSchema).parse(time ?? trouble);
    });
  });
});

describe("llama.cpp's tools", () => {
  const log = [
    'llama_model_load: using device Vulkan0 (NVIDIA L4) (0000:01:00.0) - 22000 MiB free',
    'load_tensors: offloaded 23/23 layers to GPU',
    'load_tensors:      Vulkan0 model buffer size =     0.51 MiB',
    '   1     511.1234 ±   12.3456       0.00012 ±    0.00034       0.00567 ±    0.00001',
  ].join('\n');

  function factsIn(text: string) {
    const { transcript } = executionOf(new ModelTranscript(), text);
    const { devices, holders, offloadedLayers, divergence } = transcript;
    return [...[...devices].map(String), ...holders, offloadedLayers, divergence].filter(Boolean);
  }

  test('lose no fact among noise, and gain none when cut off', () => {
    const facts = ['Vulkan0,NVIDIA L4', 'Vulkan0', 23, '0.00567'];
    forAll(withNoise(log), (text) => expect(factsIn(text)).toEqual(facts));
    forAll(cut(log), (text) => expect(facts).toEqual(expect.arrayContaining(factsIn(text))));
  });

  test("the server's damaged answer is none, or one that can be compared", () => {
    const step = { id: 7, top_logprobs: [{ id: 7, logprob: -0.5 }] };
    const whole = JSON.stringify({ completion_probabilities: [step, step] });
    forAll(damaged([whole]), (body) => {
      const steps = stepsOf({ body, peakBytes: null });
      if (whole.startsWith(body) && body !== whole) expect(steps).toBeNull();
      findingSchema.nullable().parse(steps && outputDriftIn([steps]));
    });
  });
});
