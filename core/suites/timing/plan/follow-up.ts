import { opOf } from '../../../cases/case.ts';
import { endedAbnormally } from '../../../engine/process/execution.ts';
import { argumentsOf } from '../../../engine/process/launch.ts';
import { workersFor } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { runGraphs } from '../../../graphs/run-graphs.ts';
import { SIDES } from '../../../protocol/job.ts';
import { sameTypesPattern } from '../case-families.ts';
import type { TestsEvidence } from '../evidence.ts';
import { type OpCase, type TimingSubject, testedFamilyOf } from '../ledger.ts';
import type { ModelRow } from '../models.ts';
import type { Measurement } from '../samples.ts';
import { runModel } from './measure.ts';
import type { TimingSession } from './session.ts';

/** The checks after a confirmed change may exceed the budget by this share. */
const OVERTIME_SHARE = 0.1;

/** Tests an op that got faster, and profiles a model that got slower. */
export function* followUp(session: TimingSession, subject: TimingSubject): Steps {
  const stage = session.ledger.series.get(subject.name)?.stage;
  if (stage?.name !== 'confirmed') return;
  if (subject.kind === 'op' && stage.direction === 'faster') yield* test(session, subject);
  if (subject.kind === 'model' && stage.direction === 'slower') yield* profile(session, subject);
}

function limitOf({ secondsLeft, budget }: TimingSession): number {
  return secondsLeft + OVERTIME_SHARE * budget;
}

/** `perf` checks no result, and the quickest kernel is one that computes nothing. */
function* test(session: TimingSession, subject: OpCase): Steps {
  const family = testedFamilyOf(subject);
  if (session.ledger.tests.has(family)) return;
  session.activity = `testing ${family} on head`;
  const check = subject.list === 'graph' ? testGraph : testFamily;
  yield* session.record({ type: 'tests', family, outcome: yield* check(session, subject) });
}

function* testGraph(session: TimingSession, { name }: OpCase): Steps<TestsEvidence['outcome']> {
  if (limitOf(session) <= 0) return 'not-run';
  const outcomes = yield* session.timed(
    runGraphs({
      ...session.targetOf('head'),
      names: [name],
      workers: 1,
      hangSeconds: session.policy.hangTimeoutSeconds,
      activity: session.activity,
    }),
  );
  const status = 'problem' in outcomes ? undefined : outcomes.get(name)?.status;
  if (status === 'passed') return status;
  return status === 'failed' || status === 'crashed' || status === 'hung' ? 'failed' : 'not-run';
}

function* testFamily(session: TimingSession, { name }: OpCase): Steps<TestsEvidence['outcome']> {
  const run = yield* session.run('head', {
    args: argumentsOf({
      mode: 'test',
      backend: session.expected('head').backend,
      ops: opOf(name),
      params: sameTypesPattern(name),
      workers: workersFor(session.policy, session.host),
    }),
    limitSeconds: limitOf(session),
  });
  return outcomeOf(run);
}

function outcomeOf(run: Measurement): TestsEvidence['outcome'] {
  const { results, failing } = run.transcript;
  const verdicts = new Set(results.map(({ verdict }) => verdict));
  if (verdicts.has('failed') || failing.size > 0 || endedAbnormally(run)) return 'failed';
  return verdicts.has('passed') && run.code === 0 ? 'passed' : 'not-run';
}

/** The logger waits for every op, which changes the speed, so it gets runs of its own. */
function* profile(session: TimingSession, row: ModelRow): Steps {
  session.activity = `profiling ${row.name}`;
  for (const side of SIDES) {
    const env = { GGML_VK_PERF_LOGGER: '1' };
    const run = yield* runModel(session, row, side, { env, limitSeconds: limitOf(session) });
    if (!run.transcript.benchRow) return;
    const ops = [...run.transcript.profile];
    yield* session.record({ type: 'profile', subject: row.name, side, ops });
  }
}
