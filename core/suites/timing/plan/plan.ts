import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';
import { SuiteEnded } from '../../../engine/session.ts';
import type { SuiteHost } from '../../../engine/steps.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import { SIDES } from '../../../protocol/job.ts';
import type { Subject } from '../ledger.ts';
import type { TimingPolicy } from '../policy.ts';
import { followUp } from './follow-up.ts';
import { listCases } from './listing.ts';
import { timePair } from './measure.ts';
import { nextSubject } from './schedule.ts';
import { TimingSession } from './session.ts';
import { settle } from './settle.ts';

/** Waiting for a GPU to read as idle takes a second or two, so it is not done after every pair. */
const SENSE_EVERY_SECONDS = 30;

export function* planTiming(policy: TimingPolicy, { base, ...host }: SuiteHost): Steps {
  if (!base) throw new TypeError('Timing needs both sides.');
  const models = yield* ask('placeModels', policy.models);
  const session = new TimingSession(policy, { ...host, base, models });
  yield* session.untilEnded(findAndTime(session));
}

function* findAndTime(session: TimingSession): Steps {
  yield* timeSubjects(session, yield* findSubjects(session));
  yield* session.record({ type: 'end', side: 'head', reason: 'finished', lines: [] });
}

function* findSubjects(session: TimingSession): Steps<Subject[]> {
  const { ledger, policy, bench } = session;
  for (const [source, trouble] of bench.models) {
    if (typeof trouble !== 'string') yield* session.record({ type: 'no-model', source, trouble });
  }
  if (policy.ops) for (const side of SIDES) yield* listCases(session, side);
  const { subjects, oneSided, skipped } = ledger.agenda();
  const matches =
    subjects.filter(({ kind }) => kind === 'op').length + oneSided.length + skipped.size;
  const isListed = SIDES.every((side) => !ledger.programs[side]?.partialListing);
  if (matches === 0 && isListed && (policy.selection.ops ?? policy.selection.params)) {
    throw new SuiteEnded('head', 'no-match', ledger.unmatchedOps());
  }
  return subjects
    .filter((_, index) => policy.slice === null || index % policy.slices === policy.slice)
    .filter((it) => it.kind === 'op' || !ledger.missingModels.has(it.source));
}

function* timeSubjects(session: TimingSession, subjects: Subject[]): Steps {
  const coin = mersenne(session.policy.seed ^ (session.policy.slice ?? 0));
  let sensedAt = Number.NEGATIVE_INFINITY;
  for (;;) {
    if (session.spent - sensedAt >= SENSE_EVERY_SECONDS) {
      yield* settle(session);
      sensedAt = session.spent;
    }
    const subject = nextSubject(session, subjects);
    if (!subject) break;
    session.activity = activityFor(session, subject, subjects.length);
    yield* timePair(session, subject, uniformInt(coin, 0, 1) === 0 ? 'base' : 'head');
    if (session.ledger.series.has(subject.name)) yield* followUp(session, subject);
  }
  if (session.spent > sensedAt) yield* settle(session);
}

function activityFor({ ledger }: TimingSession, { name }: Subject, total: number): string {
  const series = ledger.series.get(name);
  if (!series) return `surveying case ${ledger.series.size + 1} of ${total}`;
  const verb = series.stage.name === 'screening' ? 'screening' : 'confirming';
  return `${verb} ${name.slice(0, 60)}, pair ${series.pairs.length + 1}`;
}
