import { opOf } from '../../../cases/case.ts';
import { endedAbnormally } from '../../../engine/process/execution.ts';
import { argumentsOf } from '../../../engine/process/launch.ts';
import { workersFor } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { SIDES } from '../../../protocol/job.ts';
import { familyOf, sameTypesPattern } from '../case-families.ts';
import type { TestsEvidence } from '../evidence.ts';
import type { TimingSubject } from '../ledger.ts';
import type { ModelRow } from '../models.ts';
import type { Measurement } from '../samples.ts';
import { runModel } from './measure.ts';
import type { TimingSession } from './session.ts';

/** The checks after a confirmed change may exceed the budget by this share. */
const OVERTIME_SHARE = 0.1;

/** Tests an op that got faster, and profiles a model that got slower. */
export function* followUp(session: TimingSession, subject: TimingSubject): Steps {
  const { stage } = session.ledger.seriesOf(subject.name);
  if (stage.name !== 'confirmed') return;
  if (subject.kind === 'op' && stage.direction === 'faster') yield* test(session, subject.name);
  if (subject.kind === 'model' && stage.direction === 'slower') yield* profile(session, subject);
}

function limitOf({ secondsLeft, budget }: TimingSession): number {
  return secondsLeft + OVERTIME_SHARE * budget;
}

/** `perf` checks no result, and the quickest kernel is one that computes nothing. */
function* test(session: TimingSession, name: string): Steps {
  const family = familyOf(name);
  if (session.ledger.tests.has(family)) return;
  const run = yield* session.run('head', {
    args: argumentsOf({
      mode: 'test',
      backend: session.expected('head').backend,
      ops: opOf(name),
      params: sameTypesPattern(name),
      workers: workersFor(session.policy, session.host),
    }),
    limitSeconds: limitOf(session),
    activity: `testing ${family} on head`,
  });
  yield* session.record({ type: 'tests', family, outcome: outcomeOf(run) });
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
