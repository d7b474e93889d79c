// Plants seeded one-line mistakes in real ggml, and counts those that each way of testing catches.
//   npm run bench:mutants -- [--count 100] [--seed 1] [--kinds barrier,host] [--ops soft_max,rope]
//     [--judges plain,fast,affected,fuzz] [--budget 30] [--whole] [--build FOLDER] [--skip 0] [--list]
// `--ops` matches the names of shaders and host functions. `--build` is a CMake build folder with
// relative library paths, whose source is edited and put back. The plain program and the fast runner
// run the mutant's own ops and all that were blamed, unless `--whole` is given. The others get no hint.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { opsPolicySchema } from '../../core/suites/ops/policy.ts';
import { percent } from '../../core/text-format.ts';
import { seededRandom } from '../support/simulation.ts';
import { compare, fastRunner, listedOps, plainProgram, variablesFor } from './mutants/judges.js';
import { inRandomOrder, KINDS, possibleMutants } from './mutants/rules.js';
import * as workspace from './mutants/workspace.js';

/** vklab may let this share of what escapes upstream's suite escape too. */
const TARGET = 1 / 4;

const TITLES = {
  plain: 'test-backend-ops',
  fast: 'ops, every case',
  affected: 'ops, scope: affected',
  fuzz: 'fuzz',
  defaults: "vklab's defaults",
};

const text = (fallback) => ({ type: 'string', default: fallback });
const { values: options } = parseArgs({
  options: {
    count: text('100'),
    skip: text('0'),
    seed: text('1'),
    kinds: text('shader,host'),
    ops: text(''),
    judges: text('plain,fast,affected,fuzz'),
    budget: text('30'),
    build: text(''),
    whole: { type: 'boolean' },
    list: { type: 'boolean' },
  },
});
const [count, skip] = [Number(options.count), Number(options.skip)];
const judges = options.judges.split(',');
const kinds = options.kinds.split(',').flatMap((kind) => KINDS[kind] ?? kind);

function refuseUnknown(given, known) {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  console.error(`vklab: "${unknown}" is not one of ${known.join(', ')}.`);
  process.exit(2);
}

const describe = ({ kind, file, line, becomes }) =>
  `${basename(file)}:${line} (${kind}): ${becomes.slice(0, 110)}`;

/** More than are needed, since some will not compile. */
function candidatesIn(source) {
  const subjects = new RegExp(options.ops.replaceAll(',', '|'), 'i');
  const wanted = possibleMutants(source).filter(
    ({ kind, subject }) => kinds.includes(kind) && subjects.test(subject),
  );
  const ordered = inRandomOrder(wanted, seededRandom(Number(options.seed))).slice(
    0,
    skip + 3 * count,
  );
  const lines = new Set();
  return ordered
    .filter(({ file, line }) => !lines.has(file + line) && lines.add(file + line))
    .slice(skip);
}

/** The ops that are named like a shader or a function, such as SOFT_MAX for `soft_max_large1`. */
function opsOf({ subject }, listed) {
  const plain = (name) => name.replaceAll('_', '').toLowerCase();
  return listed.filter(
    (op) => plain(subject).startsWith(plain(op)) && op.length >= subject.indexOf('_'),
  );
}

async function judge(mutant, sides, listed) {
  const caught = {};
  const blamed = [];
  const unhinted = {
    affected: ['--scope', 'affected'],
    fuzz: ['--suite', 'fuzz', '--budget', options.budget, '--seed', options.seed],
  };
  for (const [name, flags] of Object.entries(unhinted)) {
    if (!judges.includes(name)) continue;
    const { isCaught, ops } = await compare(sides, ...flags);
    caught[name] = isCaught;
    blamed.push(...ops.filter((op) => listed.includes(op)));
  }
  const ops = options.whole ? [] : [...new Set([...opsOf(mutant, listed), ...blamed])];
  if (judges.includes('plain')) caught.plain = await plainProgram(sides, ops);
  if (judges.includes('fast')) caught.fast = await fastRunner(sides, ops);
  const usualOps = opsPolicySchema.parse({}).scope === 'all' ? caught.fast : caught.affected;
  if (usualOps !== undefined && 'fuzz' in caught) caught.defaults = usualOps || caught.fuzz;
  return caught;
}

async function mustBuild(building) {
  const log = await building;
  if (log !== null) throw new Error(`The build failed:\n${log}`);
}

async function measure(build, folder) {
  const candidates = candidatesIn(workspace.sourceOf(build));
  const [unchanged, switchable, head] = ['unchanged', 'switchable', 'head'].map((it) =>
    join(folder, it),
  );
  const ofHost = candidates.filter(({ isHost }) => isHost);
  if (ofHost.length > 0) await mustBuild(workspace.buildHostMutants(build, ofHost, switchable));
  await mustBuild(workspace.buildWith(build, {}, unchanged));
  const env = await variablesFor(unchanged);
  const listed = await listedOps(unchanged, env);
  const rows = [];
  const left = { broken: 0, equivalent: 0 };
  for (const mutant of candidates) {
    if (rows.length >= count) break;
    if (mutant.isHost)
      await workspace.switchHostMutantOn(switchable, ofHost.indexOf(mutant) + 1, head);
    else if ((await workspace.buildShaderMutant(build, mutant, head)) !== null) {
      left.broken += 1;
      continue;
    } else if (await workspace.haveOneBackend(unchanged, head)) {
      left.equivalent += 1;
      continue;
    }
    const base = mutant.isHost ? switchable : unchanged;
    const caught = await judge(mutant, { base, head, env }, listed);
    const word = (name) =>
      `${name} ${{ true: 'caught', false: 'escaped' }[caught[name]] ?? 'unjudged'}`;
    console.log(`${rows.push(caught)}. ${describe(mutant)}\n     ${judges.map(word).join(', ')}`);
  }
  return { rows, left };
}

function report({ rows, left }) {
  const escapesOf = (name) => rows.filter((row) => !row[name]).length;
  const columns = Object.keys(TITLES).filter((name) => name in (rows[0] ?? {}));
  const table = columns.map((name) => [
    TITLES[name],
    {
      caught: rows.length - escapesOf(name),
      share: percent(1 - escapesOf(name) / rows.length),
      escaped: escapesOf(name),
      'of those, caught by another': rows.filter(
        (row) => !row[name] && Object.values(row).some(Boolean),
      ).length,
      'of those, by the plain program': rows.filter((row) => !row[name] && row.plain).length,
    },
  ]);
  console.table(Object.fromEntries(table));
  console.log(
    `Left out: ${left.broken} that did not compile, and ${left.equivalent} that compiled to the same library.`,
  );
  if (!columns.includes('plain') || !columns.includes('defaults')) return;
  const [ours, upstreams] = [escapesOf('defaults'), escapesOf('plain')];
  console.log(
    `${ours} escaped vklab and ${upstreams} upstream's suite. The target is at most a quarter as many.`,
  );
  if (ours > TARGET * upstreams) process.exitCode = 1;
}

refuseUnknown(kinds, Object.values(KINDS).flat());
refuseUnknown(judges, ['plain', 'fast', 'affected', 'fuzz']);
const build = options.build || (await workspace.sampleWorkspace());
if (options.list) {
  console.log(candidatesIn(workspace.sourceOf(build)).slice(0, count).map(describe).join('\n'));
} else {
  const folder = await mkdtemp(join(tmpdir(), 'vklab-mutants-'));
  try {
    report(await measure(build, folder));
  } finally {
    await rm(folder, { recursive: true });
  }
}
