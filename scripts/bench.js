// Runs one benchmark of test/bench with its arguments, or every `bench:` script in turn.
//   node scripts/bench.js [NAME [ARGUMENT...]]
import { spawnSync } from 'node:child_process';
import { prepareTests, readJson, root } from './bootstrap.js';

const [named, ...args] = process.argv.slice(2);
const all = Object.keys(readJson('package.json').scripts).flatMap(
  (script) => script.match(/(?<=^bench:).+/) ?? [],
);

if (named && !all.includes(named)) {
  console.error(`vklab: There is no benchmark "${named}". Choose from ${all.join(', ')}.`);
  process.exit(2);
}

/** @param {string} name */
function passes(name) {
  console.log(`\n== ${name}`);
  const command = ['--import', 'tsx', `test/bench/${name}.js`, ...args];
  return spawnSync(process.execPath, command, { cwd: root, stdio: 'inherit' }).status === 0;
}

const chosen = named ? [named] : all;
// Only this one needs more than a lab has: Redis.
prepareTests(chosen.includes('scale') ? 'tests' : 'lab');
const failed = chosen.filter((name) => !passes(name));
if (failed.length > 0) {
  console.error(`\nMissed a target or did not finish: ${failed.join(', ')}.`);
  process.exitCode = 1;
}
