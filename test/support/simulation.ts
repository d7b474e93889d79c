import { createHash } from 'node:crypto';
import type { Execution } from '../../core/engine/process/execution.ts';
import {
  ALARM_SECONDS,
  argumentsOf,
  isAlarmed,
  type TestCommand,
} from '../../core/engine/process/launch.ts';
import { Recording } from '../../core/layer/recording.ts';
import { ShaderIndex } from '../../core/layer/shader-index.ts';
import { LineSplitter } from '../../core/line-splitter.ts';
import { judgeOps } from '../../core/suites/ops/judge/judge.ts';
import { judgeWithoutBase } from '../../core/suites/ops/judge/without-base.ts';
import { planOps } from '../../core/suites/ops/plan/plan.ts';
import { opsPolicySchema } from '../../core/suites/ops/policy.ts';
import { evidenceSchema } from '../../core/suites/schemas.ts';
import { drive } from './drive.ts';
import { play } from './script.js';
import { playHarness, tracedShadersOf } from './scripted-harness.js';

export const START_SECONDS = 0.35;

/** Mulberry32, a small generator that is good enough for simulations. */
export function seededRandom(seed: number) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Drives the real plan against scripts, on a clock that only the scripts advance. */
export function simulate({ head, base, policy: given = {}, seed = 1, os = 'linux', cores = 4 }) {
  const policy = opsPolicySchema.parse(given);
  const programOf = (script, file) => ({ file, env: {}, backend: script.backend });
  const harness = head.harness && {
    problem: head.harness === 'missing' ? 'it is not built' : null,
  };
  const bench = {
    os,
    cores,
    harness,
    head: programOf(head, 'head'),
    base: base && programOf(base, 'base'),
  };
  let dead = false;
  const world = {
    random: seededRandom(seed),
    deviceIsDead: () => dead,
    killDevice: () => {
      dead = true;
    },
  };
  const evidence = head.shaders
    ? [{ type: 'layer', side: 'head', problem: null, faults: null }]
    : [];
  const commands: TestCommand[] = [];
  const log: string[] = [];
  let seconds = 0;
  drive(planOps(policy, bench), {
    log: (line) => log.push(line),
    readShaders: (side) => tracedShadersOf(side === 'base' ? base : head),
    record: (item) => evidence.push(evidenceSchema.parse(item)),
    run(command) {
      const execution = execute(command, command.side === 'base' ? base : head, world);
      commands.push(command);
      if (!command.listOnly) seconds += execution.seconds;
      return execution;
    },
  });
  return { evidence, policy, commands, log, seconds };
}

export function simulateOps(scene) {
  const run = simulate(scene);
  return { ...run, ...judgeWithoutBase(run.evidence, run.policy) };
}

export function simulateCompare(scene) {
  const run = simulate(scene);
  const { result, ...rest } = judgeOps(run.evidence, run.policy);
  return { ...run, ...result, ...rest };
}

const keyOf = (shader: string) => createHash('sha256').update(shader).digest('hex').slice(0, 16);

function captureOf({ shaders }) {
  if (!shaders) return undefined;
  const built = Object.entries(shaders).map(([name, hash]) => ({ name, hash, key: keyOf(name) }));
  return { recording: new Recording(), index: new ShaderIndex(built), saved: new Set() };
}

function dispatch(recording: Recording, shader: string) {
  const common = { thread: 1, pipeline: recording.pipelines.size + 1 };
  const compile = { event: 'compile', shader: keyOf(shader), constantIds: [], constants: [] };
  for (const event of [compile, { event: 'compiled', ms: 1, result: 0 }, { event: 'dispatch' }])
    recording.push(`${JSON.stringify({ ...common, ...event })}\n`);
}

function execute(command: TestCommand, script, world): Execution {
  const { transcript } = command;
  const clock = { seconds: START_SECONDS, longestWaitSeconds: 0, silentSeconds: 0 };
  const capture = captureOf(script);
  const waitSeconds = [];
  let lastResult = 0;
  let { pauseSeconds = Number.POSITIVE_INFINITY } = command;
  const stdout = new LineSplitter((line) => {
    if (!transcript.push(line, 'stdout')) return;
    waitSeconds.push(clock.seconds - lastResult);
    lastResult = clock.seconds;
    if (isAlarmed(command, transcript))
      pauseSeconds = Math.min(pauseSeconds, lastResult + ALARM_SECONDS);
  });
  const end = ({ code = null, signal = null }, stoppedFor = null): Execution => {
    stdout.end();
    return { transcript, code, signal, stoppedFor, systemLog: [], waitSeconds, capture, ...clock };
  };
  const wait = (wanted: number) => {
    const left = Math.max(0, command.limitSeconds - clock.seconds);
    const waited = Math.min(wanted, command.hangSeconds, left);
    clock.seconds += waited;
    if (waited === wanted) {
      clock.longestWaitSeconds = Math.max(clock.longestWaitSeconds, waited);
      return null;
    }
    clock.silentSeconds = waited;
    return end({ signal: 'SIGTERM' }, waited === left ? 'budget' : 'silence');
  };

  const print = ({ out, err, unfinished, shader }) => {
    if (shader && capture) dispatch(capture.recording, shader);
    if (err) transcript.push(err, 'stderr');
    if (!out) return null;
    const text = script.rewrite?.(out, command.listOnly) ?? out;
    stdout.push(unfinished ? text : `${text}\n`);
    if (command.listOnly && transcript.computed) return end({ signal: 'SIGTERM' }, 'computing');
    return clock.seconds >= pauseSeconds ? end({ signal: 'SIGTERM' }, 'budget') : null;
  };

  const events = command.script
    ? playHarness(script, command.script, command.env, world)
    : play(script, argumentsOf(command), command.env, world);
  let event = events.next();
  for (; !event.done; event = events.next()) {
    const cut = event.value.wait ? wait(event.value.wait) : print(event.value);
    if (cut) return cut;
  }
  return event.value.hang ? wait(Number.POSITIVE_INFINITY) : end(event.value);
}
