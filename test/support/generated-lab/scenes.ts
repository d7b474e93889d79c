import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { Transcript } from '../../../core/engine/process/transcript.ts';
import { unjudged } from '../../../core/protocol/result.ts';
import { digestOf } from '../../../core/reports/result-digest.ts';
import { judgeJob, outcomesOf } from '../../../core/suites/judge.ts';
import { jobSpecSchema } from '../../../core/suites/schemas.ts';
import { simulate } from '../simulation.ts';
import { matmuls, noisyTimes, simulateTiming } from '../timing-simulation.ts';

const RECORDING = 'test/fixtures/recorded/h100-ops-warm.log.gz';

export const PERF_CASES = ['q4_K', 'q6_K', 'q8_0', 'f16'].flatMap((type) => matmuls(50, type));

const side = (label, digit) => ({ tree: digit.repeat(40), commit: digit.repeat(40), label });
const SPEC = {
  build: { cmakeArgs: ['-DGGML_VULKAN=ON'], target: 'test-backend-ops' },
  base: side('master', 'a'),
  head: side('change', 'b'),
};
const BUILDS = ['base', 'head'].map((name) => {
  const facts = { seconds: 240, cached: name === 'base', libraryBytes: 6e7, untested: [] };
  return { type: 'build', side: name, ...facts, failure: null };
});

/** The 29,000 cases of a real run, as a script that gives each the outcome that it had there. */
export function recordedCases() {
  const transcript = new Transcript();
  const lines = gunzipSync(readFileSync(RECORDING)).toString().split('\n');
  for (const line of lines) transcript.push(line.replace(/^[\d.]+\t/, ''), 'stdout');
  return transcript.results.map(({ name, verdict }) =>
    verdict === 'passed' ? { name } : { name, does: 'unsupported' },
  );
}

/** The few ways that a generated job goes. Each is run by the real plan and the real judge. */
export function makeScenes(cases) {
  const broken = cases.map((it) =>
    /^MUL_MAT\(type_a=q4_K/.test(it.name) && !it.does
      ? { ...it, does: 'fail', curedBy: 'GGML_VK_DISABLE_COOPMAT' }
      : it,
  );
  const slower = Object.fromEntries(PERF_CASES.slice(0, 6).map((name) => [name, 1.25]));
  const pass = opsScene(cases, cases);
  const away = unjudged('No device of this class was connected for 10 minutes.');
  return {
    pass,
    regression: opsScene(cases, broken),
    unjudged: { ...pass, result: away, digest: digestOf(away, []), evidence: [], log: '' },
    same: timingScene({}),
    slower: timingScene(slower),
  };
}

function opsScene(base, head) {
  const { evidence, policy } = simulate({ base: { cases: base }, head: { cases: head } });
  return judged({ suite: 'ops', policy }, evidence, head.map(lineOf).join(''));
}

function timingScene(ratios) {
  const timeOf = noisyTimes(1, { ratios });
  const { evidence, policy } = simulateTiming({ cases: PERF_CASES, timeOf, seconds: 0.2 });
  const log = PERF_CASES.map((name) => `  ${name}: 8192 runs - 100.00 us/run\n`).join('');
  return judged({ suite: 'timing', policy }, evidence, log);
}

function judged(suite, observed, log) {
  const spec = jobSpecSchema.parse({ ...SPEC, ...suite });
  const evidence = [...BUILDS, ...observed];
  const { result } = judgeJob(spec, evidence);
  return { spec, evidence, result, log, digest: digestOf(result, outcomesOf(spec, evidence)) };
}

function lineOf({ name, does }) {
  if (does === 'fail') return `[MUL_MAT] ERR = 0.250000000 > 0.000500000   ${name}: FAIL\n`;
  return `  ${name}: ${does ? 'not supported [Vulkan0]' : 'OK'}\n`;
}
