import { isFatal } from '../../../cases/outcome.ts';
import { pack } from '../../../cases/packing.ts';
import { opNamedBy } from '../../../cases/shader-ops.ts';
import { CaseCounter } from '../../../engine/case-counter.ts';
import { durationsOf } from '../../../engine/durations.ts';
import { removedCases } from '../../../engine/ledger/assessed-cases.ts';
import { scopeOf, unmatchedEntries } from '../../../engine/ledger/scope.ts';
import { noCaseMatches, SuiteEnded } from '../../../engine/session.ts';
import { inSlice } from '../../../engine/slicing.ts';
import type { Steps, SuiteHost } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { OpsPolicy } from '../policy.ts';
import { requiredCases } from '../required-cases.ts';
import { askAboutSupport, confirm, confirmCheapest } from './confirmation.ts';
import { cover, explore } from './crash-isolation.ts';
import { lookForCures } from './cures.ts';
import { checkDevice } from './device-check.ts';
import { alarmOf } from './early-verdict.ts';
import { auditHarness, coverQuickly, replay, spotCheck } from './fast-runner.ts';
import { findIdleTypes, proveGpuWork } from './gpu-work.ts';
import { listCases, runListing } from './listing.ts';
import { OpsSession } from './session.ts';
import { traceSides } from './tracing.ts';
import { confirmIncidents } from './unattributed-crashes.ts';

/** Cases that have not run get this share of what is left of a budget. The rest is kept for confirming. */
const SURVEY_SHARE = 0.7;

export function* planOps(policy: OpsPolicy, host: SuiteHost): Steps<OpsSession> {
  const session = new OpsSession(policy, host);
  yield* session.untilEnded(testSides(session));
  return session;
}

function* listSides(session: OpsSession): Steps {
  const failedToStart: SideName[] = [];
  for (const side of session.sides) {
    if (!(yield* listCases(session, side))) failedToStart.push(side);
  }
  if (failedToStart.includes('base')) throw new SuiteEnded('base', 'no-start');
  if (failedToStart.includes('head')) {
    yield* confirmIncidents(session);
    throw new SuiteEnded('head', 'no-start');
  }
  for (const side of session.sides) {
    if (session.ledger[side].program?.partialListing) yield* completeListing(session, side);
  }
  if (session.policy.cases) return;
  const catalogues = session.sides.map((side) => session.ledger[side].catalogue);
  const unmatched = unmatchedEntries(catalogues, session.policy);
  const selected = catalogues.flatMap((catalogue) => scopeOf(catalogue, session.policy).selected);
  const explained = session.ledger.head.incidents.size > 0 || !session.hasTime;
  if (!explained && (unmatched.length > 0 || selected.length === 0)) {
    throw noCaseMatches(session.ledger.head.catalogue.names, session.policy, unmatched);
  }
}

/** The cases that `support` leaves out are only met by running the whole selection. */
function* completeListing(session: OpsSession, side: SideName): Steps {
  session.activity = 'testing';
  const ledger = session.ledger[side];
  const wanted = (): number[] => scopeOf(ledger.catalogue, session.policy).due;
  if (yield* explore(session, side, wanted())) return;
  yield* cover(session, side, session.untried(side, wanted()), { parallel: true });
  const survivors = wanted().filter((id) => !isFatal(ledger.historyOf(id).outcome));
  const hasCulprits = survivors.length < wanted().length;
  if (hasCulprits && session.hasTime) yield* explore(session, side, survivors);
}

function* testSides(session: OpsSession): Steps {
  yield* listSides(session);
  const { catalogue } = session.ledger.head;
  const { ledger, policy, host } = session;
  const dueNow = (): number[] =>
    inSlice(catalogue, scopeOf(catalogue, policy, ledger.unaffected).due, policy);
  yield* traceSides(session, dueNow());
  const isBlind = ledger.traces.length === 0;
  if (isBlind && host.base && Number.isFinite(session.budget)) yield* findAffected(session);
  const due = dueNow();
  session.counter = new CaseCounter(ledger.head, due);
  if (policy.inputSeed !== null) yield* replayAll(session, due);
  for (const cases of inOrderOfNeed(session, due)) yield* survey(session, 'head', cases);
  if (host.base) yield* survey(session, 'base', fixCandidates(session));
  if (policy.inputSeed === null) yield* repeat(session, due);
  yield* spotCheck(session);
  yield* confirm(session);
  // A partial listing runs its cases before any survey.
  if (session.ledger.head.program?.partialListing) yield* proveGpuWork(session);
  const reason = session.hasTime ? 'finished' : 'budget';
  if (reason === 'budget') yield* askAboutSupport(session);
  else yield* findIdleTypes(session);
  // A device that died on both sides would make every failure look pre-existing.
  if (session.deathsSincePass > 0) yield* checkDevice(session, 'head');
  yield* auditHarness(session);
  // Cases are named by a bisection, which only asks whether they fail.
  if (!session.policy.cases) yield* lookForCures(session);
  // Each slice of a program that can't list all its cases would have to run them all to meet them.
  const canBeSplit = !session.ledger.head.program?.partialListing;
  const durations = canBeSplit ? durationsOf(catalogue, session.seconds) : undefined;
  yield* session.record(
    session.unreadable ?? { type: 'end', side: 'head', reason, lines: [], durations },
  );
}

/** This slice's cases in groups, so that a budget cuts what matters least. */
function inOrderOfNeed({ ledger, budget }: OpsSession, due: number[]): number[][] {
  const { catalogue } = ledger.head;
  const { added, affected } = requiredCases(ledger, due);
  if (!Number.isFinite(budget)) return [added, affected, due];
  // Whoever adds a case has often changed its op.
  const ops = new Set(added.map((id) => catalogue.opOf(id)));
  return [added, affected, due.filter((id) => ops.has(catalogue.opOf(id))), due];
}

/** Runs each of these cases once, and confirms what they show before going on. */
function* survey(session: OpsSession, side: SideName, cases: number[]): Steps {
  let left = session.untried(side, cases);
  while (left.length > 0 && session.hasTime) {
    const remaining = session.secondsLeft;
    const share = session.spent + SURVEY_SHARE * remaining;
    // The last tenth of a budget is too short to divide.
    const until = remaining < session.budget / 10 ? session.budget : share;
    session.activity = 'testing';
    const isAlarming = side === 'head' ? alarmOf(session) : undefined;
    const onAlarm = (failed: number[]): Steps => confirmCheapest(session, failed);
    const wasAlarmed = yield* coverQuickly(session, side, left, { until, isAlarming, onAlarm });
    if (wasAlarmed) session.alarms += 1;
    const wasCut = wasAlarmed || session.spent >= until;
    yield* confirm(session);
    if (side === 'head') yield* proveGpuWork(session);
    left = wasCut ? session.untried(side, left) : [];
  }
}

/** The sides take turns, so that a device which gets worse meanwhile counts against both. */
function* repeat(session: OpsSession, cases: number[]): Steps {
  const { ledger, policy } = session;
  for (let round = 1; round < policy.repeats; round++) {
    session.activity = `repeating, round ${round + 1} of ${policy.repeats}`;
    for (const side of session.sides) {
      yield* cover(session, side, ledger.translate(cases, side), { parallel: false });
    }
  }
}

function* replayAll(session: OpsSession, cases: number[]): Steps {
  if (!session.sides.every((side) => session.canRunFast(side))) return;
  for (let round = 0; round < session.policy.repeats; round++) {
    session.activity = `replaying, round ${round + 1} of ${session.policy.repeats}`;
    for (const side of session.sides)
      yield* replay(session, side, session.ledger.translate(cases, side));
  }
}

/** Base runs a case that head passes only where it may have been fixed, or has been removed. */
function fixCandidates({ ledger, policy }: OpsSession): number[] {
  const { head, base } = ledger;
  const known = policy.recheckOnBase === 'all' ? null : new Set(policy.recheckOnBase);
  const passed = head.casesThat('passed').filter((id) => !ledger.unaffected.has(id));
  const fixable = ledger
    .translate(passed, 'base')
    .filter((id) => known?.has(base.catalogue.nameOf(id)) ?? true);
  const removed = removedCases(ledger, scopeOf(base.catalogue, policy).due);
  return [...fixable, ...inSlice(base.catalogue, removed, policy)];
}

/** Finds, without traces or computing, the cases that a budget must not leave out. */
function* findAffected(session: OpsSession): Steps {
  const { ledger, shaders } = session;
  const { catalogue } = ledger.head;
  const changed = shaders.base && shaders.head?.changedSince(shaders.base);
  const ops = new Set((changed ?? []).map((shader) => opNamedBy(shader, catalogue.ops())));
  const onHead = yield* supportOf(session, 'head');
  const onBase = yield* supportOf(session, 'base');
  const differsInSupport = (name: string): boolean =>
    onHead.has(name) && onBase.has(name) && onHead.get(name) !== onBase.get(name);
  const cases = catalogue
    .ids()
    .filter((id) => ops.has(catalogue.opOf(id)) || differsInSupport(catalogue.nameOf(id)));
  if (cases.length > 0) yield* session.record({ type: 'affected', cases: pack(cases) });
}

/** `support` looks only at a case's last tensor, so its answer is a lead and no outcome. */
function* supportOf(session: OpsSession, side: SideName): Steps<Map<string, boolean>> {
  const { transcript } = yield* runListing(session, side, 'support');
  return new Map(transcript.results.map(({ name, verdict }) => [name, verdict === 'supported']));
}
