// Times the commands, the API's routes and the dashboard's pages, on a small lab and a large one.
// It names each command and route that it has no figure for.
//   npm run bench:latency -- [--runs N] [--rounds N] [--only PATTERN] [--no-backup] [--keep FOLDER]
// --only chooses among `commands`, `routes` and `pages`. With --keep the generated labs stay in
// that folder, and are used again from there.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import Table from 'cli-table3';
import { median } from 'simple-statistics';
import { COMMANDS } from '../../cli/command-list.ts';
import { withGeneratedLab } from './generated-lab.js';
import { prepareMachine, timeCommands } from './latency/commands.js';
import { timePages } from './latency/pages.js';
import { listRoutes, meansOfRoutes, timeRoutes } from './latency/routes.js';

const { values: flags } = parseArgs({
  options: {
    runs: { type: 'string', default: '20000' },
    rounds: { type: 'string', default: '3' },
    only: { type: 'string', default: '' },
    'no-backup': { type: 'boolean' },
    keep: { type: 'string' },
  },
});

const EXTENTS = {
  small: { runs: 30, days: 6, logBytes: 0, everyNthCase: 100 },
  large: { runs: Number(flags.runs), days: 365 },
};

const wants = (part) => new RegExp(flags.only).test(part);

/** The median of what `step` gives in each round. */
async function repeat(step) {
  const times = [];
  for (let round = 0; round < Number(flags.rounds); round++) times.push(await step());
  return median(times);
}

async function measure(lab, generated, machine) {
  const context = { lab, generated, machine, repeat, withBackup: !flags['no-backup'] };
  const pages = wants('pages') ? await timePages(context) : {};
  const commands = wants('commands') ? await timeCommands(context) : {};
  const direct = wants('routes') ? await timeRoutes(context) : {};
  const routes = wants('routes') ? { ...direct, ...(await meansOfRoutes(lab, direct)) } : {};
  return { pages, commands, routes, allRoutes: await listRoutes(lab) };
}

function printTable(title, small, large) {
  const head = [title, 'Small, ms', 'Large, ms'];
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  for (const [name, ms] of Object.entries(large).sort(([, a], [, b]) => b - a)) {
    table.push([name, name in small ? Math.round(small[name]) : '', Math.round(ms)]);
  }
  console.log(table.toString());
}

function printUntimed(part, all, timed) {
  const untimed = all.filter((name) => !timed.includes(name));
  console.log(`Timed ${all.length - untimed.length} of ${all.length} ${part}.`);
  for (const name of untimed) console.log(`  Not timed: ${name}`);
}

const folder = await mkdtemp(join(tmpdir(), 'vklab-bench-'));
try {
  const machine = wants('commands') && (await prepareMachine(folder));
  const figures = {};
  for (const [size, extent] of Object.entries(EXTENTS)) {
    figures[size] = await withGeneratedLab(
      extent,
      flags.keep && join(flags.keep, size),
      (lab, generated) => measure(lab, generated, machine),
    );
  }
  const { small, large } = figures;
  for (const part of ['commands', 'routes', 'pages'].filter(wants)) {
    printTable(part, small[part], large[part]);
  }
  if (wants('commands')) {
    const timed = Object.keys(large.commands).map((line) => line.split(' ')[0]);
    printUntimed('commands', Object.values(COMMANDS).flatMap(Object.keys), timed);
  }
  if (wants('routes')) {
    const timed = Object.keys(large.routes).map((name) => name.split(' ', 2).join(' '));
    printUntimed('routes', large.allRoutes, timed);
  }
} finally {
  await rm(folder, { recursive: true });
}
