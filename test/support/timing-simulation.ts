import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { opOf, paramsOf } from '../../core/cases/case.ts';
import { readGgufHeader } from '../../core/ggml/gguf-header.ts';
import { tinyModel } from '../../core/ggml/tiny-models.ts';
import { groupBy } from '../../core/group-by.ts';
import { judgeEvidence } from '../../core/suites/judge.ts';
import { planTiming } from '../../core/suites/timing/plan/plan.ts';
import { timingPolicySchema } from '../../core/suites/timing/policy.ts';
import { drive } from './drive.ts';
import { DEVICE, playResidentPair, playTrace } from './resident-simulation.ts';

export const matmuls = (length, type = 'q4_K') =>
  Array.from({ length }, (_, n) => `MUL_MAT(type_a=${type},type_b=f32,m=4096,n=${n + 1},k=14336)`);

export function randomness(seed) {
  const generator = mersenne(seed + 1_000_003);
  const uniform = () => uniformFloat64(generator);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}

/**
 * Times of about 100 µs with this much noise in each sample. `drift` is a random walk and a steady
 * warming, and a share `outliers` of the samples take up to 30% longer.
 */
export function noisyTimes(seed, { noise = 0.01, drift = 0, outliers = 0, ratios = {} } = {}) {
  const { uniform, normal } = randomness(seed);
  let level = 0;
  return (name, side) => {
    level += drift * (normal() + 0.5);
    const spike = uniform() < outliers ? 0.3 * uniform() : 0;
    const ratio = side === 'head' ? (ratios[name] ?? 1) : 1;
    return 100 * ratio * Math.exp(level + spike + noise * normal());
  };
}

/** Recorded pairs of one binary on an H200, drawn at random. A pair keeps the order it was run in. */
export function h200Replay(file) {
  const rows = readFileSync(file, 'utf8').trim().split('\n').slice(1);
  const byCase = groupBy(
    rows.map((row) => row.split('\t')),
    (cells) => cells[4],
  );
  const timesFor = (seed) => {
    const { uniform } = randomness(seed);
    let second = null;
    return (name) => {
      const recorded = byCase.get(name);
      const at = second ?? 2 * Math.floor((uniform() * recorded.length) / 2);
      second = second === null ? at + 1 : null;
      return Number(recorded[at][2]);
    };
  };
  return { cases: [...byCase.keys()], timesFor };
}

/** What an unchanged job on an H200 logged of 51 `MUL_MAT` cases, in 111 pairs. */
export const h200ResidentLog = () =>
  String(gunzipSync(readFileSync('test/fixtures/recorded/h200-resident-pairs.log.gz')));

/**
 * The resident pairs in the logs of unchanged jobs, drawn at random. The earlier process gets what
 * base's took, and `ratios` slow head down. Given `cases`, those take the logged ones' pairs in turn.
 */
export function residentReplay(logs, ratios = {}, cases = undefined) {
  const lines = logs.flatMap((log) => [
    ...log.matchAll(/^vklab: (\w+) (.*): \d+ runs .*: (.*)$/gm),
  ]);
  const logged = groupBy(lines, ([, , name]) => name);
  const all = [...logged.values()];
  const byCase = cases ? new Map(cases.map((name, at) => [name, all[at % all.length]])) : logged;
  const timesFor = (seed) => {
    const { uniform } = randomness(seed);
    const drawn = new Map();
    return (name, side) => {
      const isLater = drawn.has(name);
      const recorded = byCase.get(name).filter(([, own]) => own === (isLater ? 'head' : 'base'));
      const at = drawn.get(name) ?? Math.floor(uniform() * recorded.length);
      if (!drawn.delete(name)) drawn.set(name, at);
      const ratio = side === 'head' ? (ratios[name] ?? 1) : 1;
      // A job that its budget stopped may lack one side of its last pair.
      return (recorded[at] ?? recorded[0])[3].split(' ').map((time) => time * ratio);
    };
  };
  return { cases: [...byCase.keys()], timesFor };
}

function sqlRow(name, time) {
  const values = [opOf(name), paramsOf(name), 1, time, 1e18 / time / 1e3].join("', '");
  return `INSERT INTO t (op_name, op_params, supported, time_us, flops) VALUES ('${values}');`;
}

/** What the program prints. `timeOf` may give `{ lines, ...ending }` in place of a time. */
function play(launch, script) {
  const { side, args, listOnly } = launch;
  const { cases, baseCases = cases, testCases = [], timeOf, tests = 'OK' } = script;
  const own = args[0] === 'test' ? testCases : { base: baseCases, head: cases }[side];
  if (launch.script) return playTrace(launch, own, script);
  const selected = args[args.indexOf('-o') + 1];
  if (args[0] === 'test' && !listOnly) {
    if (tests?.signal) return tests;
    return { lines: tests ? [`  ${selected}(type=any): ${tests}`] : [], code: +(tests === 'FAIL') };
  }
  if (listOnly) {
    const listed = own.map((name) => `  ${name}: not supported`);
    const lines = ['Backend 1/2: Vulkan0', `  Device description: ${DEVICE}`, ...listed];
    return { lines, seconds: 0.3 };
  }
  const time = timeOf(selected, side);
  return typeof time === 'object' ? time : { lines: [sqlRow(selected, time)] };
}

/** Drives the real plan and judge against a simulated program and clock, and harness if asked. */
export function simulateTiming({ seed = 0, seconds = 2, policy: choices, sense, ...script }) {
  const policy = timingPolicySchema.parse({ seed, ...choices });
  const program = { file: 'test-backend-ops', env: {} };
  const bench = { os: 'linux', cores: 4, base: program, head: program, harness: script.harness };
  const run = { evidence: [], launches: [], seconds: 0 };
  let pairs = 0;
  function execute(launch, { lines = [], ...ending }) {
    const { transcript, limitSeconds } = launch;
    const execution = { code: 0, signal: null, stoppedFor: null, silentSeconds: 0, ...ending };
    if (execution.seconds > limitSeconds) {
      Object.assign(execution, { stoppedFor: 'budget', seconds: limitSeconds });
    } else for (const line of lines) transcript.push(line, 'stdout');
    run.launches.push(launch);
    return { transcript, systemLog: [], longestWaitSeconds: 60, ...execution };
  }
  drive(planTiming(policy, bench), {
    placeModels: () => new Map(),
    readModelHeader: ({ source }) => readGgufHeader(Buffer.concat(tinyModel(source))),
    record: (item) => run.evidence.push(item),
    readSensors({ afterSeconds }) {
      run.seconds += afterSeconds;
      return sense?.(run.seconds) ?? null;
    },
    run(launch) {
      const execution = execute(launch, { seconds, ...play(launch, script) });
      run.seconds += execution.seconds;
      return execution;
    },
    runTogether(launches) {
      const isRefused = script.refusesPair?.(pairs++);
      const played = isRefused
        ? Array(2).fill({ code: 1, seconds })
        : playResidentPair(launches, script);
      const executions = launches.map((launch, at) => execute(launch, played[at]));
      run.seconds += Math.max(...executions.map((execution) => execution.seconds));
      return executions;
    },
  });

  const { result, ...judgement } = judgeEvidence(run.evidence, { suite: 'timing', policy });
  const samples = 2 * run.evidence.filter(({ type }) => type === 'pair').length;
  const named = (wanted) =>
    result.timings.filter((it) => it.result === wanted).map((it) => it.name);
  return { ...result, ...judgement, ...run, result, policy, samples, named };
}
