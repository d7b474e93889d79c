import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { observedCasesOf } from '../../../core/history/case-transitions.ts';
import { judgeEvidence } from '../../../core/suites/judge.ts';
import { takeNightlyDiff } from '../../../orchestrator/history/nightly-diffs.ts';
import { recordNightJob } from '../../../orchestrator/history/record-job.ts';
import { openDatabase } from '../../../orchestrator/store/database.ts';
import { simulate } from '../../support/simulation.ts';
import { simulateTiming } from '../../support/timing-simulation.ts';
import { startLab } from '../test-lab.ts';

export const commitOf = (night) => String(night).padStart(40, '0');

/** A lab that is handed nights, which the real plans and judges ran against scripted programs. */
export async function startHistoryLab() {
  const lab = await startLab();
  const db = openDatabase(lab.options.databaseUrl, pino({ level: 'silent' }));
  onTestFinished(() => db.$disconnect());
  const lastPrograms = new Map();

  /** Gives the night's news, taken before the lab's own tracking of regressions can see it. */
  function record(night, spec, evidence, { target = 'gpu', driver = '1', build = {}, base }) {
    const made = { seconds: 60, cached: false, libraryBytes: 1000, failure: null, untested: [] };
    const all = [
      { type: 'build', side: 'base', ...made },
      { type: 'build', side: 'head', ...made, ...build },
      { type: 'environment', side: 'head', environment: { 'driver.version': driver } },
      ...evidence,
    ];
    const side = (n) => ({ commit: commitOf(n), tree: commitOf(n) });
    const job = {
      repositoryName: 'org/ggml',
      runId: `run-${night}`,
      jobId: `${target}-${spec.suite}-${night}`,
      at: new Date(Date.UTC(2026, 0, night)),
      target,
      lineage: 'GPU',
      class: `GPU ${driver}`,
      spec: { suite: spec.suite, base: side(base), head: side(night) },
      result: judgeEvidence(all, spec).result,
      sightings: spec.suite === 'ops' ? observedCasesOf(all) : null,
      seconds: 100,
    };
    return db.$transaction(async (tx) => {
      await recordNightJob(tx, job);
      return takeNightlyDiff(tx, 'org/ggml');
    });
  }

  return {
    lab,
    db,

    /** Base is the program of the target's night before, unless `baseCases` says otherwise. */
    ops(night, cases, { policy, baseCases, ...rest } = {}) {
      const base = { cases: baseCases ?? lastPrograms.get(rest.target) ?? cases };
      const run = simulate({ head: { cases }, base, policy, seed: night });
      lastPrograms.set(rest.target, cases);
      const evidence = rest.build?.failure ? [] : run.evidence;
      const spec = { suite: 'ops', policy: run.policy };
      return record(night, spec, evidence, { base: night - 1, ...rest });
    },

    timing(night, cases, timeOf, { reference = 0, ...rest } = {}) {
      const { policy, evidence } = simulateTiming({ cases, timeOf, seed: night });
      return record(night, { suite: 'timing', policy }, evidence, { base: reference, ...rest });
    },

    ask: (path, query = {}) =>
      lab.call(`GET /api/repositories/org%2Fggml/history/${path}?${new URLSearchParams(query)}`),
  };
}
