import { ask, type Steps, type SuiteHost } from '../../../engine/steps.ts';
import { count } from '../../../text-format.ts';
import type { TimingSubject } from '../ledger.ts';
import type { TimingPolicy } from '../policy.ts';
import { disturbanceOf, isHot } from '../quiet-gpu.ts';
import { followUp } from './follow-up.ts';
import { timeAlone } from './measure.ts';
import { timeResident } from './resident-pair.ts';
import { nextToTime } from './schedule.ts';
import { TimingSession } from './session.ts';
import { findSubjects } from './subjects.ts';

/** Waiting for a GPU to read as idle takes a second or two, so it is not done after every pair. */
const SENSE_EVERY_SECONDS = 30;

export function* planTiming(policy: TimingPolicy, { base, ...host }: SuiteHost): Steps {
  if (!base) throw new TypeError('Timing needs both sides.');
  const models = yield* ask('placeModels', policy.modelOps ? [] : policy.models);
  const session = new TimingSession(policy, { ...host, base, models });
  yield* session.untilEnded(timeSubjects(session));
}

function* timeSubjects(session: TimingSession): Steps {
  const subjects = yield* findSubjects(session);
  session.shareBudgetAmong(subjects);
  let sensedAt = Number.NEGATIVE_INFINITY;
  for (;;) {
    if (session.spent - sensedAt >= SENSE_EVERY_SECONDS) {
      yield* waitForQuietGpu(session);
      sensedAt = session.spent;
    }
    const next = nextToTime(session, subjects);
    if (!next) break;
    const { what, isSpare } = next;
    const timed = 'cases' in what ? what.cases : [what];
    session.activity = activityFor(session, timed, subjects.length);
    const before = session.spent;
    yield* 'cases' in what ? timeResident(session, what) : timeAlone(session, what);
    if (isSpare) session.spentOnSpares += session.spent - before;
    for (const subject of timed) yield* followUp(session, subject);
  }
  yield* session.recordSetAside();
  if (session.spent > sensedAt) yield* waitForQuietGpu(session);
  yield* session.record({ type: 'end', side: 'head', reason: 'finished', lines: [] });
}

function activityFor({ ledger }: TimingSession, timed: TimingSubject[], total: number): string {
  const name = timed[0]?.name ?? '';
  const series = ledger.series.get(name);
  if (!series) return `surveying case ${ledger.series.size + 1} of ${total}`;
  const isClaimed = series.stage.name === 'promoted' || series.stage.name === 'confirming';
  const verb = isClaimed ? 'confirming' : 'screening';
  const what = timed.length > 1 ? count(timed.length, 'case') : name.slice(0, 60);
  return `${verb} ${what}, pair ${series.pairs.length + 1}`;
}

const POLL_SECONDS = 1;
const COOLING_SECONDS = 60;
/** A GPU goes on looking busy for a moment after the suite's own process has ended. */
const QUIETING_SECONDS = 4;

/** Records the GPU's sensors, after waiting a while for it to cool and fall idle. */
function* waitForQuietGpu(session: TimingSession): Steps {
  const { device } = session.expected('head');
  if (device === null) return;
  let reading = yield* ask('readSensors', { device, afterSeconds: 0 });
  let waitedSeconds = 0;
  while (reading && disturbanceOf(reading) !== null) {
    const cooling = Math.min(COOLING_SECONDS, session.secondsLeft / 4);
    if (waitedSeconds >= Math.max(QUIETING_SECONDS, isHot(reading) ? cooling : 0)) break;
    reading = yield* ask('readSensors', { device, afterSeconds: POLL_SECONDS });
    waitedSeconds += POLL_SECONDS;
  }
  session.spent += waitedSeconds;
  if (reading) yield* session.record({ type: 'sensors', reading, waitedSeconds });
}
