import { parseCase } from '../../../../core/cases/case.ts';
import { ask } from '../../../../core/engine/steps.ts';
import { hashOfAbort } from '../../../../core/graphs/run-graphs.ts';
import { judgeFuzz } from '../../../../core/suites/fuzz/judge/judge.ts';
import { planFuzz } from '../../../../core/suites/fuzz/plan/plan.ts';
import { fuzzSuite } from '../../../../core/suites/fuzz/suite.ts';
import { evidenceSchema } from '../../../../core/suites/schemas.ts';
import { drive } from '../../../support/drive.ts';

export const PASSED = { status: 'passed', severity: 0 };
export const WRONG = { status: 'failed', kind: 'wrong', message: 'It is wrong.', severity: 1e4 };

const SECONDS_PER_GRAPH = 0.02;

/** What a side's rules get to see of a graph. */
function graphOf(name, { env = {}, reportedSubgroup }) {
  const { op, params } = parseCase(name);
  const columns = Number(/\d+/.exec(params.get('ne') ?? '1')[0]);
  const width = Number(env.LP_NATIVE_VECTOR_WIDTH ?? 256) / 32;
  const sizes = { lanes: Math.min(width, 16), reportedLanes: reportedSubgroup ?? width };
  return { name, op, params, columns, ...sizes, mayUseSubgroups: !reportedSubgroup };
}

/**
 * Stands in for the harness. A side may have `code`, which gives the version of the shader that a
 * graph dispatches, its length in `words`, push `constants`, `outcome`, an `abort` that its traces
 * show, `isOpaque` traces, and a `problem` with some requests or with all.
 */
export function simulatedRunner(sides, ran = []) {
  const problemWith = (request) => {
    const { problem } = sides[request.side];
    return typeof problem === 'function' ? problem(request) : problem;
  };
  return {
    *runGraphs(request) {
      const { side, names, seconds = Number.POSITIVE_INFINITY } = request;
      const problem = problemWith(request);
      const outcomes = new Map();
      let spent = 0;
      for (const name of problem ? [] : names) {
        if (spent >= seconds) break;
        const graph = graphOf(name, request);
        const outcome = sides[side].outcome?.(graph) || PASSED;
        ran.push({ side, ...graph });
        outcomes.set(name, outcome);
        spent += outcome.seconds ?? SECONDS_PER_GRAPH;
      }
      yield* ask('run', { seconds: 0.3 + spent });
      return problem ? { problem } : outcomes;
    },
    *traceGraphs(request) {
      yield* ask('run', { seconds: 0.3 });
      const problem = problemWith(request);
      if (problem) return { problem };
      const { code, constants, words, abort, isOpaque } = sides[request.side];
      const traceOf = (name) => {
        const graph = graphOf(name, request);
        const message = abort?.(graph)?.message;
        if (message) return { hash: hashOfAbort(message), pipelines: [] };
        const key = `${graph.op} ${code?.(graph) || 0}`;
        const pipelines = [
          { key, name: graph.op.toLowerCase(), shader: key, words: words?.(graph) ?? 0 },
        ];
        const shape = { cost: graph.columns, invocations: graph.lanes };
        return { hash: isOpaque ? null : key + (constants?.(graph) ?? ''), pipelines, ...shape };
      };
      return new Map(request.names.map((name) => [name, traceOf(name)]));
    },
  };
}

/** The test program lists one case, and the harness traces none. */
function answer({ transcript, listOnly, seconds = 0 }, device) {
  const listing = [
    'Backend 1/1: Vulkan0',
    `  Device description: ${device}`,
    '  SCALE(type=f32): not supported [Vulkan0]',
    '  0/0 tests passed',
    '1/1 backends passed',
  ];
  for (const line of listOnly ? listing : []) transcript.push(line, 'stdout');
  return { transcript, seconds, code: 0, signal: null, stoppedFor: null, systemLog: [] };
}

export function simulateFuzz({
  base,
  head,
  ops,
  settings,
  facts,
  device = 'A GPU',
  problem = null,
}) {
  const given = { selection: { ops }, budgetSeconds: 5, ...settings };
  const policy = fuzzSuite.policyOf(given, { seed: 1, wideningReason: null, ...facts }, given);
  const program = { file: 'test-backend-ops', env: {} };
  const host = {
    os: 'linux',
    cores: 2,
    head: program,
    base: base && program,
    harness: { problem },
  };
  const evidence = [];
  const ran = [];
  let processes = 0;
  let seconds = 0;
  drive(planFuzz(policy, host, simulatedRunner({ base, head }, ran)), {
    record: (item) => evidence.push(evidenceSchema.parse(item)),
    run(launch) {
      processes += 1;
      seconds += launch.seconds ?? 0;
      return answer(launch, device);
    },
  });
  const { result, learnt } = judgeFuzz(evidence, policy);
  return {
    environments: {},
    ...result,
    corpus: learnt.recheckOnBase,
    evidence,
    policy,
    ran,
    processes,
    seconds,
  };
}
