import { createHash } from 'node:crypto';
import { DEFAULT_CONFIG } from '../../../core/config/config.ts';
import { runOptionsSchema } from '../../../core/suites/run-options.ts';
import { randomness } from '../timing-simulation.ts';
import { MACHINES } from './fleet.ts';

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

const TOPICS = ['mul_mat', 'flash attention', 'rope', 'soft_max', 'im2col', 'get_rows', 'argsort'];
const DEEDS = ['speed up', 'fix', 'add bf16 to', 'tidy', 'tune the tiles of'];

export const hashOf = (text) => createHash('sha1').update(String(text)).digest('hex');

let made = 0;

/** Like a real id, it sorts by its time. */
export function idAt(time) {
  const hex = `${Math.floor(time).toString(16).padStart(12, '0')}70008000${(made++).toString(16).padStart(12, '0')}`;
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** What ran and how each job went, oldest first: a night a day, and pull requests in between. */
export function chronicle({ repository, runs, days, now }) {
  const { uniform } = randomness(7);
  const nights = Array.from({ length: days }, (_, n) =>
    nightAt(now - (days - n - 0.7) * DAY, n, uniform),
  );
  const pulls = Array.from({ length: runs - days }, (_, n) => {
    const share = (n + 1) / (runs - days);
    return pullAt(now - MINUTE - (1 - share) * (days - 0.5) * DAY, n, uniform);
  });
  const all = [...nights, ...pulls].sort((a, b) => a.at - b.at);
  return all.map((run) => ({ ...run, row: { ...run.row, repositoryName: repository } }));
}

function nightAt(at, number, uniform) {
  const jobs = MACHINES.flatMap((machine, index) => {
    const broken = index === 4 && number % 2 === 0;
    const ops = uniform() < 0.01 ? 'unjudged' : 'pass';
    return [
      { machine, scene: broken ? 'regression' : ops },
      { machine, scene: uniform() < 0.05 ? 'slower' : 'same' },
    ];
  });
  const about = { branch: 'master', ...commitOf(`night ${number}`, number) };
  return runOf({ at, jobs, trigger: 'nightly', priority: -20, label: 'master', ...about });
}

function pullAt(at, number, uniform) {
  const broken = number % 12 === 0;
  const jobs = MACHINES.filter(({ testsPulls }) => testsPulls).map((machine, index) => {
    const luck = uniform() < 0.005 ? 'unjudged' : 'pass';
    return { machine, scene: broken && index < 2 ? 'regression' : luck };
  });
  const pull = 10_000 + Math.floor(number / 3);
  const about = { pull, branch: `topic-${pull}`, ...commitOf(`pull ${number}`, pull) };
  return runOf({ at, jobs, trigger: 'pull-request', priority: 0, label: `#${pull}`, ...about });
}

function commitOf(seed, number) {
  const title = `vulkan: ${DEEDS[number % DEEDS.length]} ${TOPICS[number % TOPICS.length]}`;
  return { commit: hashOf(seed), author: `author-${number % 43}`, title };
}

function runOf({ at, jobs, label, ...columns }) {
  const id = idAt(at);
  const sideOf = (commit, name) => ({ tree: hashOf(commit), commit, label: name, env: {} });
  const went = (scene) =>
    jobs.some((job) => job.scene === scene && job.machine.testsPulls) && scene;
  const row = {
    id,
    base: sideOf(hashOf(`base ${id}`), 'master'),
    head: sideOf(columns.commit, label),
    options: runOptionsSchema.parse({}),
    config: DEFAULT_CONFIG,
    state: 'done',
    verdict: went('regression') || went('unjudged') || 'pass',
    notes: [],
    createdAt: new Date(at),
    finishedAt: new Date(at + 20 * MINUTE),
    ...columns,
  };
  return { at, row, jobs: jobs.map((job) => ({ ...job, id: idAt(at), attemptId: idAt(at) })) };
}
