// Times changes to real ggml through a whole lab, beside a rebuild and the plain program.
//   npm run bench:speed -- [--rounds N] [--shader NAME] [--suite-seconds N]
// The first use of a data folder builds ggml. `--shader` must be named after its op. The plain
// suite is cut off once it has taken 20 times as long as the lab, or after `--suite-seconds`.
import { randomInt } from 'node:crypto';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import Table from 'cli-table3';
import { median } from 'simple-statistics';
import { dataFolder as dataFolderOf } from '../../cli/installation.ts';
import { showProgress } from '../../cli/output/progress.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { editHarmlessly, plantError, SHADER } from '../../cli/sample/shader-edits.ts';
import { withSampleLab } from './speed-lab.js';
import { borrowWorkspace, commandsIn, rebuild, replay, runPlain } from './speed-plain.js';

const TARGET = { seconds: 15, timesSooner: 20, shareSeconds: 1 };
const FIRST_FAILURE_LIMIT_SECONDS = 600;

const { values: flags } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    shader: { type: 'string', default: 'soft_max' },
    'suite-seconds': { type: 'string' },
  },
});
const dataFolder = dataFolderOf(process.env);
const otherShader = join(dirname(SHADER), `${flags.shader}.comp`);

// Every edit compiles to new SPIR-V, so that no bundle and no driver's cache has it already.
const bugIn = (path) => ({
  path,
  edit: (text) => plantError(text).replaceAll(') * 0.5);', `) * 0.5${randomInt(1e6)});`),
  scope: 'all',
  verdict: 'regression',
});
const HARMLESS = {
  path: SHADER,
  edit: (text) => editHarmlessly(text).replace('0xFFFFFFFE', String(2 ** 32 - randomInt(2, 1e6))),
  scope: 'affected',
  verdict: 'pass',
};

const shown = (seconds) => `${seconds.toFixed(1)} s`;
const medianOf = (runs, key = 'seconds') => median(runs.map((run) => run[key]));

async function timed(judge, name, change) {
  const run = await judge(change);
  const { verdict, reason, builds } = run.result;
  if (verdict !== change.verdict) throw new Error(`${name} ended as ${verdict}: ${reason}`);
  const build = builds.head.seconds;
  console.log(`${name}: ${shown(run.seconds)}, of which the build ${shown(build)}. ${reason}`);
  return { ...run, build };
}

async function measureLab(judge) {
  const progress = showProgress();
  const warmUp = { ...HARMLESS, onProgress: progress.update };
  const { result, log } = await timed(judge, 'Warming up', warmUp).finally(progress.stop);
  console.log(`On ${result.device.name}`);
  const runs = { red: [], green: [], other: [] };
  for (let round = 0; round < Number(flags.rounds); round++) {
    runs.red.push(await timed(judge, 'A bug in scale.comp', bugIn(SHADER)));
    const green = await timed(judge, 'A harmless edit', HARMLESS);
    const commands = commandsIn(green.log);
    const bare = green.build + (await replay(commands));
    console.log(`Its build and its ${commands.length} processes alone: ${shown(bare)}`);
    runs.green.push({ ...green, bare, share: green.seconds - bare });
  }
  for (let round = 0; round < Number(flags.rounds); round++) {
    runs.other.push(await timed(judge, `A bug in ${flags.shader}.comp`, bugIn(otherShader)));
  }
  return { ...runs, env: commandsIn(log).at(-1).env, cases: casesIn(result) };
}

function casesIn({ counts }) {
  return Object.values(counts).reduce((sum, cases) => sum + cases, 0);
}

async function measurePlain({ red, other, env }) {
  const { repo } = await prepareSample(dataFolder);
  const workspace = await borrowWorkspace(dataFolder, other.at(-1).tree);
  // The agent has moved the programs out, and linking them again is no part of a rebuild.
  await rebuild(workspace, repo, bugIn(otherShader));
  const otherBuild = await rebuild(workspace, repo, bugIn(otherShader));
  const hasFailed = ({ verdict }) => verdict === 'failed';
  const failing = await runPlain(workspace, {
    args: ['-o', flags.shader.toUpperCase()],
    env,
    limitSeconds: FIRST_FAILURE_LIMIT_SECONDS,
    enough: hasFailed,
  });
  if (!failing.transcript.results.some(hasFailed)) throw new Error('The plain program saw no bug.');
  const firstFailure = otherBuild + failing.seconds;
  console.log(
    `Plain: the rebuild ${shown(otherBuild)}, the first failure ${shown(failing.seconds)}`,
  );

  await rebuild(workspace, repo, { path: otherShader, edit: (text) => text });
  const build = await rebuild(workspace, repo, bugIn(SHADER));
  const limitSeconds = Number(flags['suite-seconds'] ?? TARGET.timesSooner * medianOf(red));
  console.log(`Plain: the rebuild ${shown(build)}, now the suite for up to ${shown(limitSeconds)}`);
  return { firstFailure, build, suite: await runPlain(workspace, { env, limitSeconds }) };
}

/** A suite that was cut off or died gives a lower bound. */
function describeSuite({ transcript, timedOut }, cases) {
  if (transcript.closed) return 'the whole suite';
  const done = new Set(transcript.results.map(({ name }) => name)).size;
  return `${timedOut ? 'cut off' : 'died'} after ${done} of ${cases} cases`;
}

function report({ red, green, other, cases }, { firstFailure, build, suite }) {
  const head = ['Measure', 'Lab', 'Target', 'Met', 'Baseline'];
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  const add = (measure, figure, target, isMet, baseline) => {
    table.push([measure, figure, target, { true: 'yes', false: 'NO', null: '?' }[isMet], baseline]);
    if (isMet === false) process.exitCode = 1;
  };
  const within = (measure, seconds, limit, baseline) =>
    add(measure, shown(seconds), shown(limit), seconds <= limit, baseline);

  const plain = build + suite.seconds;
  const times = plain / medianOf(red);
  const bound = suite.transcript.closed ? '' : 'over ';
  const baseline = `${bound}${shown(plain)}: rebuild and suite`;
  const alone = `${shown(medianOf(green, 'bare'))}: its build and processes`;
  within('A bug in scale.comp, to red', medianOf(red), TARGET.seconds, baseline);
  const [sooner, ending] = [`${bound}${times.toFixed(1)}`, describeSuite(suite, cases)];
  // A lower bound that is under the target says nothing.
  const isSooner = times >= TARGET.timesSooner || (suite.transcript.closed ? false : null);
  add('Times sooner', sooner, TARGET.timesSooner, isSooner, ending);
  within('A harmless edit, to green', medianOf(green), TARGET.seconds, alone);
  within(
    `A bug in ${flags.shader}.comp, to red`,
    medianOf(other),
    firstFailure + TARGET.seconds,
    `${shown(firstFailure)}: rebuild and first failure`,
  );
  within("The lab's share of the green", medianOf(green, 'share'), TARGET.shareSeconds, alone);
  console.log(table.toString());
}

const lab = await withSampleLab(dataFolder, measureLab);
report(lab, await measurePlain(lab));
