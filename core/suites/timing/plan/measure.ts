import { argumentsOf, filterOfNames, type WatchOptions } from '../../../engine/process/launch.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { TimingSample } from '../evidence.ts';
import type { OpCase, TimingSubject } from '../ledger.ts';
import type { ModelRow } from '../models.ts';
import {
  caseSample,
  deviceIn,
  type Measurement,
  modelSample,
  NO_ROW,
  tooSlow,
} from '../samples.ts';
import type { TimingSession } from './session.ts';

/** `llama-bench` says nothing that counts as a result while it loads a model and fills its cache. */
const MODEL_TIMEOUT_FACTOR = 5;

/** Times one side after the other, each in a process of its own, unless the budget ends first. */
export function* timeAlone(session: TimingSession, subject: TimingSubject): Steps {
  const first = session.tossCoin();
  const before = session.spent;
  const samples = session.canTime(subject)
    ? yield* sampleBoth(session, subject, first)
    : { base: NO_HARNESS, head: NO_HARNESS };
  if (!samples) return session.noteCutShort(subject, first, session.spent - before);
  yield* session.recordPair({ type: 'pair', subject: subject.name, first, ...samples });
}

const NO_HARNESS: TimingSample = {
  seconds: 0,
  trouble: { ...NO_ROW, detail: 'It is no perf case, and the harness could not be used.' },
};

function* sampleBoth(
  session: TimingSession,
  subject: TimingSubject,
  first: SideName,
): Steps<Record<SideName, TimingSample> | null> {
  const samples: Partial<Record<SideName, TimingSample>> = {};
  for (const side of [first, first === 'base' ? 'head' : 'base'] as const) {
    const sample =
      subject.kind === 'op'
        ? yield* timeCase(session, subject, side, session.caseLimitSeconds)
        : yield* timeModel(session, subject, side);
    if (!sample) return null;
    if (side === 'base' && isTooSlow(sample)) return { base: sample, head: sample };
    samples[side] = sample;
  }
  const { base, head } = samples;
  if (!base || !head) return null;
  if (subject.kind === 'model' || 'trouble' in base || !isTooSlow(head)) return { base, head };
  // Where head alone is that slow or hangs, it is worth the budget to find out.
  const again = yield* timeCase(session, subject, 'head', Number.POSITIVE_INFINITY);
  return { base, head: again ?? head };
}

const isTooSlow = (sample: TimingSample): boolean =>
  'trouble' in sample && sample.trouble.kind === 'too-slow';

function* timeCase(
  session: TimingSession,
  { names }: OpCase,
  side: SideName,
  limitSeconds: number,
): Steps<TimingSample | null> {
  const expected = session.expected(side);
  const args = argumentsOf({
    mode: 'perf',
    backend: expected.backend,
    ...filterOfNames([names[side]]),
    workers: 1,
  });
  // The console rounds to hundredths of a microsecond, which is 1% of a small case.
  const measurement = yield* session.run(side, {
    args: [...args, '--output', 'sql'],
    limitSeconds: Math.min(limitSeconds, session.secondsLeft),
  });
  if (measurement.stoppedFor === 'budget') {
    return measurement.seconds >= session.caseLimitSeconds ? tooSlow(measurement.seconds) : null;
  }
  return caseSample(measurement, names[side], expected);
}

function* timeModel(
  session: TimingSession,
  row: ModelRow,
  side: SideName,
): Steps<TimingSample | null> {
  const measurement = yield* runModel(session, row, side);
  if (measurement.stoppedFor === 'budget') return null;
  const expected = session.expected(side);
  const sample = modelSample(measurement, row.tokens, expected);
  if ('time' in sample && !session.ledger.programs[side]) {
    const { backend } = expected;
    const { file, env } = session.host[side];
    const device = deviceIn(measurement, backend) ?? measurement.transcript.benchRow?.gpu_info;
    const found = { file, env, backend, device: device ?? '', traits: {}, partialListing: false };
    yield* session.record({ type: 'program', side, os: session.host.os, ...found });
  }
  return sample;
}

export function* runModel(
  session: TimingSession,
  row: ModelRow,
  side: SideName,
  more: Partial<WatchOptions> = {},
): Steps<Measurement> {
  const program = session.host[side];
  const { backend } = session.expected(side);
  const model = String(session.host.models.get(row.source));
  return yield* session.run(side, {
    file: program.modelBench,
    args: ['-m', model, ...row.args, ...(backend ? ['-dev', backend] : []), ...ALWAYS],
    hangSeconds: MODEL_TIMEOUT_FACTOR * session.policy.hangTimeoutSeconds,
    ...more,
  });
}

/** Without `-v` it would hide where the layers went, and why a model failed to load. */
const ALWAYS = ['-ngl', '999', '-o', 'jsonl', '-v'];
