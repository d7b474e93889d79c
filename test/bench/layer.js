// Times the op suite with and without the recorder, in pairs that take turns at going first. Then
// compares what the Khronos validation layer reports with and without it.
//   npm run bench:layer -- [TEST_BACKEND_OPS LAYER_FOLDER] [--seconds 180] [--cases 800] [-j N]
// Without a program it takes the sample's build. `--cases 0` runs the whole suite.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { parseArgs, stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { geometricMean } from 'simple-statistics';
import { describeRatios } from './pairs.js';
import { FIRST_DEVICE, withSampleBuild } from './sample-build.js';

const RECORDER = 'VK_LAYER_VKLAB_lab';
const VALIDATION = 'VK_LAYER_KHRONOS_validation';

/** For the whole suite. */
const TARGET_RATIO = 1.02;

/** Their time goes to large tensors or to tables that the CPU builds, which would hide the layer. */
const SLOW_CASE = /\d{4}|iq[123]_/;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: 'string', default: '180' },
    cases: { type: 'string', default: '800' },
    validated: { type: 'string', default: '200' },
    jobs: { type: 'string', short: 'j', default: String(availableParallelism()) },
  },
});

async function runSuite({ binary, variables }, cases, env = {}) {
  const selection = cases.length > 0 ? ['-o', cases.join(',')] : [];
  const args = ['test', '-b', 'Vulkan0', '-j', options.jobs, ...selection];
  const run = await execa(binary, args, {
    env: { ...variables, ...env },
    all: true,
    reject: false,
  });
  const output = stripVTControlCharacters(run.all);
  if (run.exitCode === undefined) throw new Error(`The suite died:\n${output.slice(-2000)}`);
  const passed = output.match(/\): OK$/gm)?.length ?? 0;
  return { seconds: run.durationMs / 1000, output, passed };
}

async function runRecorded(build, cases, env = {}, beneath = []) {
  const folder = mkdtempSync(join(tmpdir(), 'vklab-bench-'));
  const run = await runSuite(build, cases, {
    ...env,
    VK_ADD_LAYER_PATH: [build.layer, process.env.VK_ADD_LAYER_PATH].filter(Boolean).join(delimiter),
    VK_INSTANCE_LAYERS: [RECORDER, ...beneath].join(delimiter),
    VKLAB_LAYER_RECORDING: folder,
  });
  // This throws if the loader left the layer out.
  const recording = readFileSync(join(folder, 'events.jsonl'), 'utf8');
  rmSync(folder, { recursive: true });
  return { ...run, recording };
}

async function listSmallCases(build) {
  const { output } = await runSuite(build, [], { GGML_VK_FORCE_MAX_BUFFER_SIZE: '1' });
  console.log(output.match(/ggml_vulkan: \d+ = .*/)?.[0]);
  const names = output.match(/(?<=^ +)\w+\(.*\)(?=: not supported)/gm) ?? [];
  if (names.length === 0) throw new Error(`The suite lists no case:\n${output.slice(-2000)}`);
  return [...new Set(names)].filter((name) => !SLOW_CASE.test(name)).sort();
}

function evenSample(names, size) {
  return Array.from({ length: size }, (_, n) => names[Math.floor((n * names.length) / size)]);
}

function describeWork(cases, { passed, recording }) {
  const events = recording
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const compiles = events.filter(({ event }) => event === 'compiled').length;
  const { submissions, waits, allocations } = events.findLast(({ event }) => event === 'totals');
  const ops = new Set(cases.map((name) => name.split('(')[0])).size;
  if (cases.length > 0) console.log(`${cases.length} cases of ${ops} ops`);
  console.log(
    `${passed} passed, with ${compiles} pipelines, ${submissions} submissions, ${waits} waits ` +
      `and ${allocations} allocations in ${Math.round(recording.length / 1024)} KiB of events`,
  );
}

async function compareTimes(build, cases) {
  // It fills the driver's shader cache, which would otherwise count against whoever goes first.
  const first = await runRecorded(build, cases);
  if (first.passed === 0) throw new Error(`No case passed:\n${first.output.slice(-2000)}`);
  describeWork(cases, first);
  const deadline = performance.now() + 1000 * Number(options.seconds);
  const ratios = [];
  while (performance.now() < deadline) {
    const early = ratios.length % 2 === 0 ? await runSuite(build, cases) : null;
    const recorded = await runRecorded(build, cases);
    const plain = early ?? (await runSuite(build, cases));
    ratios.push(recorded.seconds / plain.seconds);
    const [without, under] = [plain, recorded].map(
      ({ seconds, passed }) => `${seconds.toFixed(3)} s (${passed} passed)`,
    );
    console.log(`plain ${without}, recorded ${under}`);
  }
  console.log(describeRatios('The recorder', ratios));
  if (cases.length === 0 && geometricMean(ratios) > TARGET_RATIO) process.exitCode = 1;
}

function messagesIn({ output, passed }, title) {
  // The loader reports its layers from the driver upwards.
  const layers = output.match(/(?<=Insert instance layer "?)VK_LAYER_\w+/g) ?? [];
  if (!layers.includes(VALIDATION)) throw new Error('The validation layer is not installed.');
  const ids = new Set(output.match(/(?<=Validation [\w ]+: \[ )\S+/g));
  console.log(`${title}, from the driver up: ${layers.join(', ')}`);
  console.log(`  ${passed} passed; messages: ${[...ids].sort().join(', ') || 'none'}`);
  return ids;
}

/** Validation lies beneath the recorder, where it sees the calls that the recorder makes. */
async function compareValidation(build, cases) {
  const env = { VK_LOADER_DEBUG: 'layer', VK_INSTANCE_LAYERS: VALIDATION };
  const before = messagesIn(await runSuite(build, cases, env), 'Without the recorder');
  const after = messagesIn(await runRecorded(build, cases, env, [VALIDATION]), 'With it');
  const added = [...after].filter((id) => !before.has(id));
  console.log(`New validation messages: ${added.join(', ') || 'none'}`);
  if (added.length > 0) process.exitCode = 1;
}

async function measure(build) {
  const names = await listSmallCases(build);
  const [seconds, cases, validated] = [options.seconds, options.cases, options.validated].map(
    Number,
  );
  if (seconds > 0) await compareTimes(build, evenSample(names, cases));
  if (validated > 0) await compareValidation(build, evenSample(names, validated));
}

const [binary, layer] = positionals.map((path) => resolve(path));
if (binary) await measure({ binary, layer });
else await withSampleBuild((build) => measure({ ...build, variables: FIRST_DEVICE }));
