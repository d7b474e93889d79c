import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';
import { identifyDevice, NAME_ONLY } from '../../../engine/listing.ts';
import { endedAbnormally } from '../../../engine/process/execution.ts';
import { argumentsOf } from '../../../engine/process/launch.ts';
import { noCaseMatches, SuiteEnded } from '../../../engine/session.ts';
import { ask, type Steps, type SuiteHost } from '../../../engine/steps.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import type { TimingSubject } from '../ledger.ts';
import type { TimingPolicy } from '../policy.ts';
import { disturbanceOf, isHot } from '../quiet-gpu.ts';
import type { Measurement } from '../samples.ts';
import { followUp, timePair } from './measure.ts';
import { nextSubject } from './schedule.ts';
import { TimingSession } from './session.ts';

/** Waiting for a GPU to read as idle takes a second or two, so it is not done after every pair. */
const SENSE_EVERY_SECONDS = 30;

export function* planTiming(policy: TimingPolicy, { base, ...host }: SuiteHost): Steps {
  if (!base) throw new TypeError('Timing needs both sides.');
  const models = yield* ask('placeModels', policy.models);
  const session = new TimingSession(policy, { ...host, base, models });
  yield* session.untilEnded(timeSubjects(session));
}

function* findSubjects(session: TimingSession): Steps<TimingSubject[]> {
  const { ledger, policy, host } = session;
  for (const [source, trouble] of host.models) {
    if (typeof trouble !== 'string') yield* session.record({ type: 'no-model', source, trouble });
  }
  if (policy.ops) for (const side of SIDES) yield* listCases(session, side);
  const { subjects, oneSided, skipped } = ledger.subjectList();
  const matches =
    subjects.filter(({ kind }) => kind === 'op').length + oneSided.length + skipped.size;
  const isListed = SIDES.every((side) => !ledger.programs[side]?.partialListing);
  if (matches === 0 && isListed && (policy.selection.ops ?? policy.selection.params)) {
    throw noCaseMatches([...ledger.listings.head], policy, ledger.unmatchedOps());
  }
  return subjects
    .filter((_, index) => policy.slice === null || index % policy.slices === policy.slice)
    .filter((it) => it.kind === 'op' || !ledger.missingModels.has(it.source));
}

function* timeSubjects(session: TimingSession): Steps {
  const subjects = yield* findSubjects(session);
  const random = mersenne(session.policy.seed ^ (session.policy.slice ?? 0));
  let sensedAt = Number.NEGATIVE_INFINITY;
  for (;;) {
    if (session.spent - sensedAt >= SENSE_EVERY_SECONDS) {
      yield* waitForQuietGpu(session);
      sensedAt = session.spent;
    }
    const subject = nextSubject(session, subjects);
    if (!subject) break;
    session.activity = activityFor(session, subject, subjects.length);
    yield* timePair(session, subject, uniformInt(random, 0, 1) === 0 ? 'base' : 'head');
    if (session.ledger.series.has(subject.name)) yield* followUp(session, subject);
  }
  if (session.spent > sensedAt) yield* waitForQuietGpu(session);
  yield* session.record({ type: 'end', side: 'head', reason: 'finished', lines: [] });
}

function activityFor({ ledger }: TimingSession, { name }: TimingSubject, total: number): string {
  const series = ledger.series.get(name);
  if (!series) return `surveying case ${ledger.series.size + 1} of ${total}`;
  const verb = series.stage.name === 'screening' ? 'screening' : 'confirming';
  return `${verb} ${name.slice(0, 60)}, pair ${series.pairs.length + 1}`;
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

/** Each side's listing may take this much of the budget, where it has to run the cases. */
const LISTING_SHARE = 0.15;

/** Records a side's device and perf cases. */
function* listCases(session: TimingSession, side: SideName): Steps {
  const program = session.host[side];
  const command = { mode: 'perf', backend: program.backend ?? null, workers: 1 } as const;
  let listing: Measurement = yield* session.run(side, {
    args: argumentsOf(command),
    env: NAME_ONLY,
    listOnly: true,
    limitSeconds: Number.POSITIVE_INFINITY,
  });
  // No flag lists the perf cases, and other backends ignore the Vulkan switch.
  if (listing.transcript.computed) {
    listing = yield* session.run(side, {
      args: argumentsOf({ ...command, ...session.policy.selection }),
      limitSeconds: LISTING_SHARE * session.budget,
    });
  }
  const cases = listing.transcript.results.map(({ name }) => name);
  const died = endedAbnormally(listing);
  if (died && cases.length === 0 && listing.transcript.description === null) {
    throw new SuiteEnded(side, 'no-start', listing.transcript.tail.slice(-5));
  }
  const partialListing = died || listing.stoppedFor !== null;
  const found = identifyDevice(side, program, listing);
  yield* session.record({ ...found, os: session.host.os, partialListing });
  yield* session.record({ type: 'listing', side, cases });
}
