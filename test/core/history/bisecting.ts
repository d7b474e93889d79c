import { CommitGraph } from '../../../core/history/bisection/commit-graph.ts';
import { nextBisectStep } from '../../../core/history/bisection/next-trial.ts';
import { observe } from '../../../core/history/bisection/trial-results.ts';
import { trialSpec } from '../../../core/history/bisection/trial-spec.ts';
import { judgeJob } from '../../../core/suites/judge.ts';
import { jobSpecSchema } from '../../../core/suites/schemas.ts';
import { simulate } from '../../support/simulation.ts';
import { noisyTimes, simulateTiming } from '../../support/timing-simulation.ts';

/** Commits named 0 to `last`, each on the one before. */
export function straight(last: number, filesOf = (_: number) => ['src/ggml.c']) {
  return Array.from({ length: last + 1 }, (_, n) => node(n, n > 0 ? [n - 1] : [], filesOf(n)));
}

export function node(id, parents, files = ['src/ggml.c']) {
  return {
    id: `${id}`,
    tree: `${id}`,
    parents: parents.map(String),
    files,
    subject: '',
    author: '',
  };
}

const SIDE = { tree: 'a'.repeat(40), commit: null, label: '' };
const JOB = { build: { cmakeArgs: [], target: 'test' }, base: SIDE, head: SIDE };
const FAILURE = { kind: 'build-failure', summary: '', lines: [], advice: [] };

/**
 * Bisects a made history. Every trial goes through a suite's real plan and judge, on a simulated
 * program. `programAt` gives a commit's script, or for timing each case's time, or null if it does
 * not build.
 */
export function bisect({ nodes, complaints, programAt, seed = 1, suspects = [], ...rest }) {
  const { good = nodes[0].id, bad = nodes.at(-1).id, neighbours = false, noise } = rest;
  const graph = new CommitGraph(nodes);
  const suite = complaints[0].kind === 'slowdown' ? 'timing' : 'ops';
  const model = jobSpecSchema.parse({ ...JOB, suite, policy: { seed } });
  const trials = [];
  for (;;) {
    const next = nextBisectStep({ graph, good, bad, complaints, suspects }, trials);
    if ('answers' in next) {
      const built = new Set(trials.flatMap(({ base, head }) => [base, head]));
      return { answers: [...next.answers.values()], trials, builds: built.size - 2 };
    }
    const { trial } = next;
    const sides = { base: graph.get(trial.base), head: graph.get(trial.head) };
    const luck = (seed + 1009 * trials.length) | 0;
    const spec = trialSpec(model, { ...trial, ...sides, neighbours, seed: luck });
    const programs = { base: programAt(trial.base), head: programAt(trial.head) };
    const evidence = evidenceOf(spec, programs, luck, noise);
    const asked = complaints.filter(({ name }) => trial.names.includes(name));
    const observation = observe(trial, asked, judgeJob(spec, evidence).result, evidence);
    trials.push({ ...trial, ...observation, evidence });
  }
}

function evidenceOf({ suite, policy }, programs, seed, noise) {
  const builds = Object.entries(programs).map(([side, program]) => {
    const failure = program ? null : FAILURE;
    return {
      type: 'build',
      side,
      seconds: 0,
      cached: false,
      libraryBytes: 0,
      failure,
      untested: [],
    };
  });
  if (!programs.base || !programs.head) return builds;
  if (suite === 'ops') return [...builds, ...simulate({ ...programs, policy, seed }).evidence];
  const jitter = noisyTimes(seed, { noise });
  const timeOf = (name, side) => programs[side][name] * jitter(name, side);
  const cases = Object.keys(programs.head);
  return [...builds, ...simulateTiming({ seed, policy, cases, timeOf }).evidence];
}
