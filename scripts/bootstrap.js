// This runs before anything is installed, and perhaps on a Node that is too old: it may import
// only Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

const BAD_INPUT = 2;
const LAB_FAULT = 3;

/** Takes a checkout in any state to one with its packages installed and dist/ built. */
export function bootstrap() {
  requireNode(readJson('package.json').engines.node);
  if (!packagesAreCurrent()) {
    console.error('Installing npm packages');
    // No package needs its install script, and Prisma's would download an engine that goes unused.
    run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--loglevel=error']);
  }
  run(process.execPath, ['scripts/build.js']);
}

/**
 * Also installs what tests and benchmarks need, and sets this process's variables for them.
 * @param {'lab' | 'tests' | 'ci'} purpose
 */
export function prepareTests(purpose) {
  // They never touch the user's own lab, and one build of ggml serves them all.
  const dataFolder = resolve(process.env.VKLAB_DATA_DIR || join(root, '.cache', 'vklab'));
  process.env.VKLAB_DATA_DIR = dataFolder;

  bootstrap();
  run(process.execPath, ['dist/vklab.js', 'setup', '--for', purpose]);

  // Where the system has no glslc, tests with a data folder of their own need this one's.
  process.env.PATH += delimiter + join(dataFolder, 'tools', 'glslc');
}

/**
 * Runs a step that must succeed. Its output goes to stderr, since stdout belongs to the report.
 * @param {string} file
 * @param {string[]} args
 */
export function run(file, args) {
  const { status, error } = spawnSync(file, args, { cwd: root, stdio: ['inherit', 2, 2] });
  if (status === 0) return;
  const reason = error ? `: ${error.message}` : '.';
  fail(`\`${[file, ...args].join(' ')}\` failed${reason}`, LAB_FAULT);
}

/** @param {string} range such as `>=20.19` */
function requireNode(range) {
  const oldest = range.replace('>=', '');
  if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) >= 0) return;
  fail(`Node ${oldest} or later is needed, and this is ${process.versions.node}.`, BAD_INPUT);
}

/**
 * Compares the lock file with npm's own record of what it installed. Contents count, not times,
 * which a checkout changes.
 * @returns {boolean}
 */
function packagesAreCurrent() {
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(join(root, record))) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson('package-lock.json').packages).every(([path, locked]) => {
    if (path === '') return true;
    return path in installed ? installed[path].version === locked.version : locked.optional;
  });
}

/** @param {string} path */
export function readJson(path) {
  return JSON.parse(readFileSync(join(root, path), 'utf8'));
}

/**
 * @param {string} message
 * @param {number} code
 * @returns {never}
 */
function fail(message, code) {
  console.error(`vklab: ${message}`);
  process.exit(code);
}
