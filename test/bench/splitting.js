// Prints how much faster a whole ops suite ends on several devices. It drives the real split, plan
// and judge against simulated devices, on which each case takes the time recorded on an H100.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import stripAnsi from 'strip-ansi';
import { readResult } from '../../core/ggml/test-output.ts';
import { judgeOps } from '../../core/suites/ops/judge/judge.ts';
import { opsPolicySchema } from '../../core/suites/ops/policy.ts';
import { split } from '../../core/suites/ops/splitting.ts';
import { START_SECONDS, simulate } from '../support/simulation.ts';

const TARGET = 0.85;

/** Each case costs the time since the result before it. */
function recording(cache) {
  const log = gunzipSync(readFileSync(`test/fixtures/recorded/h100-ops-${cache}.log.gz`));
  const cases = new Map();
  let before = 0;
  for (const line of stripAnsi(String(log)).split('\n')) {
    const [time, text = ''] = line.split('\t');
    const result = readResult(text);
    if (!result) continue;
    const { name, verdict } = result;
    const seconds = (cases.get(name)?.seconds ?? 0) + time - before;
    cases.set(name, { name, seconds, does: verdict === 'unsupported' ? verdict : undefined });
    before = Number(time);
  }
  return cases;
}

const [warm, cold] = ['warm', 'cold'].map(recording);

/** The two runs printed their cases in different orders, and a build has only one. */
const scriptOf = (cases) => ({ cases: [...warm.keys()].flatMap((name) => cases.get(name) ?? []) });

/** The seconds until the last slice ends, listings included, and what the job measured. */
function run(script, policy) {
  const slices = Array.from({ length: policy.slices }, (_, slice) =>
    simulate({ head: script, base: script, policy: { ...policy, slice }, cores: 1 }),
  );
  const { result, learnt } = judgeOps(
    slices.flatMap(({ evidence }) => evidence),
    policy,
  );
  if (result.verdict !== 'pass' || result.counts['not-run'] > 0) throw new Error(result.reason);
  const ends = slices.map(
    ({ seconds, commands }) =>
      seconds + START_SECONDS * commands.filter((it) => it.listOnly).length,
  );
  return { seconds: Math.max(...ends), durations: learnt.durations };
}

const whole = opsPolicySchema.parse({});
const script = scriptOf(warm);
const alone = run(script, whole);
const columns = {
  'by time': alone.durations,
  "by the cold run's time": run(scriptOf(cold), whole).durations,
};

console.log(`${script.cases.length} cases take ${alone.seconds.toFixed(0)} s on one device.`);
for (const idleDevices of [2, 3, 4, 6, 8]) {
  const gains = Object.entries(columns).map(([name, durations]) => {
    const { seconds } = run(script, { ...whole, ...split(whole, { durations, idleDevices }) });
    return `${(alone.seconds / seconds).toFixed(2)} ${name}`;
  });
  console.log(
    `${idleDevices} devices, target ${(TARGET * idleDevices).toFixed(2)}: ${gains.join(', ')}`,
  );
}
