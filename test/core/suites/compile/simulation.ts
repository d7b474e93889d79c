import { createHash } from 'node:crypto';
import { unpack } from '../../../../core/cases/packing.ts';
import { ShaderIndex } from '../../../../core/layer/shader-index.ts';
import { planCompile } from '../../../../core/suites/compile/plan/plan.ts';
import { compilePolicySchema } from '../../../../core/suites/compile/policy.ts';
import { judgeEvidence } from '../../../../core/suites/judge.ts';
import { evidenceSchema } from '../../../../core/suites/schemas.ts';
import { drive } from '../../../support/drive.ts';

const DEVICE = 'Turnip Adreno (TM) 750';

const digestOf = (value) =>
  createHash('sha1').update(JSON.stringify(value)).digest('hex').slice(0, 16);

/** `compiles` is the driver's statistics, or `error`, `crash` or `hang`. Any field changes the key, and `edit` the shader. */
export function pipeline(name: string, fields = {}) {
  const described = { name, constants: [32], compiles: {}, ...fields };
  const shader = digestOf([name, fields.edit]);
  return { ...described, key: digestOf(described), shader };
}

/**
 * Plans and judges the suite on scripted builds. A side gives each case its pipelines, or
 * `unsupported`, `dies` or the fields of its trace, where `diesAfter` counts the cases before it.
 * A side that is null can't start the device.
 */
export function simulate({ base, head, policy: asked = {}, env = {}, harness = null }) {
  const policy = compilePolicySchema.parse(asked);
  const builds = { base, head };
  const evidence = [];
  const compiled = { base: [], head: [] };
  const traced = { base: [], head: [] };
  const host = {
    os: 'linux',
    cores: 2,
    base: { file: 'base', env: {} },
    head: { file: 'head', env },
    harness: { problem: harness },
  };
  drive(planCompile(policy, host), {
    record: (item) => evidence.push(evidenceSchema.parse(item)),
    readShaders: (side) => shadersOf(builds[side]),
    run({ side, script, transcript }) {
      const print = (line) => transcript.push(line, 'stdout');
      const ending = script
        ? execute(script, Object.entries(builds[side]), print, compiled[side])
        : list(builds[side], print);
      if (script?.startsWith('trace')) traced[side].push(transcript.traces.size);
      const usual = { code: 0, signal: null, stoppedFor: null, seconds: 1, silentSeconds: 300 };
      return { transcript, ...usual, systemLog: [], ...ending };
    },
  });
  return { ...judgeEvidence(evidence, { suite: 'compile', policy }), compiled, traced };
}

function shadersOf(cases) {
  const pipelines = Object.values(cases).filter(Array.isArray).flat();
  return new ShaderIndex(
    pipelines.map(({ name, shader }) => ({ name, key: shader, hash: shader })),
  );
}

const CRASH = { code: null, signal: 'SIGSEGV' };

function list(cases, print) {
  if (!cases) return CRASH;
  for (const line of ['Backend 1/2: Vulkan0', `  Device description: ${DEVICE}`]) print(line);
  for (const name of Object.keys(cases)) print(`  ${name}: not supported [Vulkan0]`);
  for (const line of ['  0/0 tests passed', '2/2 backends passed']) print(line);
  return {};
}

function execute(script, cases, print, compiled) {
  const words = Object.fromEntries(script.split('\n').map((line) => line.split(' ')));
  // A death loses the traces that were buffered.
  const places = unpack(words.cases, cases.length);
  const losesTraces = 'buffered' in words && places.some((place) => cases[place][1] === 'dies');
  const report = (type, fields = {}) => {
    if (type !== 'trace' || !losesTraces)
      print(`vklab-harness ${JSON.stringify({ type, ...fields })}`);
  };
  report('device', { description: DEVICE });
  const met = [];
  for (const place of places) {
    const [name, given] = cases[place];
    const isWornOut = given.diesAfter !== undefined && places.indexOf(place) >= given.diesAfter;
    if (given === 'dies' || isWornOut) return { code: null, signal: 'SIGABRT' };
    if (given === 'unsupported') {
      report('trace', { place, printed: `${name}: not supported` });
      continue;
    }
    const { pipelines = [], ...fields } = Array.isArray(given) ? { pipelines: given } : given;
    for (const each of pipelines) report('pipeline', each);
    const numbers = pipelines.map((each) => met.push(each) - 1);
    const trace = { hash: digestOf(given), pipelines: numbers, commands: pipelines.length };
    report('trace', { place, printed: `${name}: OK`, ...trace, ...fields });
  }
  const keys = words.pipelines?.split(',') ?? [];
  const waiting = keys.map((key) => met.find((it) => it.key === key));
  return compile(waiting, Number(words.compilers), report, compiled);
}

function compile(waiting, workers, report, compiled) {
  while (waiting.length > 0) {
    const atOnce = waiting.splice(0, workers);
    for (const { key } of atOnce) report('start', { key });
    if (atOnce.some(({ compiles }) => compiles === 'crash')) return CRASH;
    for (const { key, name, compiles } of atOnce.filter((it) => it.compiles !== 'hang')) {
      compiled.push(name);
      const outcome = compiles === 'error' ? { result: -13 } : { result: 0, statistics: compiles };
      report('compiled', { key, microseconds: 1000, sharedBytes: 0, ...outcome });
    }
    if (atOnce.some(({ compiles }) => compiles === 'hang')) return { stoppedFor: 'silence' };
  }
  report('end');
  return {};
}
