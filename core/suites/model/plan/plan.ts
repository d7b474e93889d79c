import { pack } from '../../../cases/packing.ts';
import { CaseCounter } from '../../../engine/case-counter.ts';
import {
  findCures,
  hasSwitches,
  type RunCase,
  representativeFailures,
} from '../../../engine/curing-switches.ts';
import type { CaseFailure } from '../../../engine/evidence.ts';
import { assessCases } from '../../../engine/ledger/assessed-cases.ts';
import { scopeOf, unmatchedEntries } from '../../../engine/ledger/scope.ts';
import type { Program } from '../../../engine/process/launch.ts';
import { noCaseMatches } from '../../../engine/session.ts';
import { ask, type Steps, type SuiteHost } from '../../../engine/steps.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import { type ModelCase, siblingOf, TOOL_OF_CHECK } from '../cases.ts';
import { CORPUS } from '../command.ts';
import type { ControlEvidence, ModelEvidence } from '../evidence.ts';
import type { ModelPolicy } from '../policy.ts';
import { attempt } from './attempt.ts';
import { findCulprit } from './culprit.ts';
import { findDevices, recordDeviceAndCases } from './devices.ts';
import { ModelSession } from './session.ts';
import { missingRequirement, recordSkips, smokeFailed } from './skip-reasons.ts';

export function* planModel(policy: ModelPolicy, { os, base, head, harness }: SuiteHost): Steps {
  if (!base) throw new TypeError('The model suite needs both sides.');
  const models = yield* ask('placeModels', policy.models);
  const programs = { base, head, control: yield* placeControl(policy) };
  const { folder, path: corpus } = yield* ask('writeFile', { name: 'corpus.txt', text: CORPUS });
  const hasCurl = yield* ask('hasCurl', null);
  const hasHarness = harness?.problem === null;
  const host = { os, programs, models, folder, corpus, hasCurl, hasHarness };
  const session = new ModelSession(policy, host);
  yield* session.untilEnded(testSides(session));
}

function* placeControl({ control }: ModelPolicy): Steps<Program | undefined> {
  const placed = control && (yield* ask('placeControl', control));
  if (!placed || !('problem' in placed)) return placed;
  const unusable: ModelEvidence = { type: 'unusable', role: 'control', problem: placed.problem };
  yield* ask('record', unusable);
  return undefined;
}

function* testSides(session: ModelSession): Steps {
  for (const side of SIDES.toReversed()) yield* recordDeviceAndCases(session, side);
  const { ledger, policy } = session;
  const { catalogue } = ledger.head;
  const { selected, due: first } = scopeOf(catalogue, policy);
  const unmatched = unmatchedEntries([catalogue], policy);
  if (!policy.cases && (selected.length === 0 || unmatched.length > 0)) {
    throw noCaseMatches(catalogue.names, policy, unmatched);
  }
  const wanted = new Set(yield* recordSkips(session, first, missingRequirement));
  session.counter = new CaseCounter(ledger.head, [...wanted]);
  const smokes = [...wanted].filter((id) => session.caseOf(id).check === 'SMOKE');
  yield* survey(session, wanted, 'head', smokes);
  const others = [...wanted].filter((id) => !ledger.head.cases.has(id) && !smokes.includes(id));
  yield* survey(session, wanted, 'head', yield* recordSkips(session, others, smokeFailed));
  yield* survey(session, wanted, 'base', mayBeFixed(session));
  yield* repeat(session, wanted);
  const reason = session.hasTime ? 'finished' : 'budget';
  // Cases are named by a bisection, which only asks whether they fail.
  if (!policy.cases) yield* followUp(session);
  yield* session.record({ type: 'end', side: 'head', reason, lines: [] });
}

/** Runs each of these cases once, and confirms what they show. */
function* survey(session: ModelSession, wanted: Set<number>, side: SideName, ids: number[]): Steps {
  const { ledger } = session;
  let hasFailed = false;
  for (const id of ids) {
    if (!session.hasTime) return;
    if (ledger[side].cases.has(id)) continue;
    session.activity = 'checking models';
    yield* trial(session, wanted, side, id);
    if (hasFailed || ledger[side].historyOf(id).outcome === 'passed') continue;
    // The first failure is confirmed at once, so that a budget which ends early has a verdict.
    hasFailed = true;
    yield* confirm(session, wanted, [id]);
  }
  yield* confirm(session, wanted, [...wanted]);
}

/** Reruns what is in doubt until all is settled or the budget is spent. */
function* confirm(session: ModelSession, wanted: Set<number>, ids: number[]): Steps {
  session.activity = 'confirming failures';
  while (session.hasTime) {
    const open = assessCases(session.ledger, session.policy, ids).find(({ want }) => want);
    if (!open?.want) return;
    for (const side of open.want.sides) yield* trial(session, wanted, side, open.id);
  }
}

/** The sides take turns, so that a device which gets worse meanwhile counts against both. */
function* repeat(session: ModelSession, wanted: Set<number>): Steps {
  const { ledger, policy } = session;
  if (policy.repeats === 1) return;
  for (let round = 1; round <= policy.repeats; round++) {
    session.activity = `repeating, round ${round} of ${policy.repeats},`;
    for (const id of [...ledger.head.cases.keys()]) {
      for (const side of SIDES) {
        const isBehind = ledger[side].historyOf(id).apart.runs < round;
        if (isBehind && session.hasTime) yield* trial(session, wanted, side, id);
      }
    }
  }
  yield* confirm(session, wanted, [...wanted]);
}

/** Base runs a case that head passes only where it may have been fixed. */
function mayBeFixed({ ledger: { head }, policy: { recheckOnBase } }: ModelSession): number[] {
  return [...head.cases.keys()]
    .filter((id) => recheckOnBase === 'all' || recheckOnBase.includes(head.catalogue.nameOf(id)))
    .sort((a, b) => a - b);
}

function* trial(session: ModelSession, wanted: Set<number>, side: SideName, id: number): Steps {
  const subject = session.caseOf(id);
  const { batches, [side]: own } = session.ledger;
  const batch = batches.length;
  yield* session.record({ type: 'batch', side, cases: pack([id]), workers: 1, open: false });
  const { failure, memory, divergence } = yield* attempt(session, side, subject);
  yield* recordOutcome(session, { side, batch, id }, failure);
  const sibling = own.catalogue.idOf(siblingOf(subject, 'MEMORY')) ?? -1;
  if (memory !== undefined && wanted.has(sibling) && !own.cases.has(sibling)) {
    yield* recordOutcome(session, { side, batch, id: sibling }, memory);
  }
  if (side === 'head' && divergence !== undefined) {
    yield* session.note({ type: 'divergence', case: id, mean: divergence });
  }
}

function* recordOutcome(
  session: ModelSession,
  { id, ...where }: { side: SideName; batch: number; id: number },
  failure: CaseFailure | null,
): Steps {
  const { name } = session.caseOf(id);
  const why = failure ? ` ${failure.finding.summary}` : '';
  // The dashboard finds a case in the log by its name, which llama.cpp never prints.
  yield* ask('log', `vklab: ${name} ${failure?.outcome ?? 'passed'} on ${where.side}.${why}`);
  yield* session.record({
    type: 'trials',
    ...where,
    setting: 'apart',
    passed: pack(failure ? [] : [id]),
    unsupported: '',
    failures: failure ? [{ ...failure, cases: pack([id]) }] : [],
  });
}

/** Tries each failure on the control backend, and with ggml's features switched off. */
function* followUp(session: ModelSession): Steps {
  const { ledger, policy, host } = session;
  const blamed = representativeFailures(ledger, policy, true);
  // A model that is wrong on both sides blames no change, but its user still wants the node.
  yield* explainWrongOutput(session, [...blamed, ...representativeFailures(ledger, policy, false)]);
  for (const id of blamed) {
    if (host.programs.control && session.hasTime) {
      session.activity = 'repeating failures';
      const seen = yield* askControl(session, session.caseOf(id));
      const [found] = session.found.get('control')?.one.keys() ?? [];
      const backend = found ?? host.programs.control.backend ?? 'another build';
      yield* session.note({ type: 'control', case: id, backend, ...seen });
    }
    if (!hasSwitches(ledger)) continue;
    session.activity = 'switching features off';
    const runCase: RunCase = function* (env) {
      const { failure } = yield* attempt(session, 'head', session.caseOf(id), { env });
      return failure ?? 'passed';
    };
    // Only ggml's scheduler lets a backend reorder nodes, and op tests don't use it.
    yield* findCures(session, id, runCase, ['GRAPH_OPTIMIZE']);
  }
}

function* explainWrongOutput(session: ModelSession, failures: number[]): Steps {
  const id = failures.find((it) => {
    const { finding } = session.ledger.head.historyOf(it);
    return session.caseOf(it).check === 'OUTPUT' && finding?.kind === 'wrong-result';
  });
  if (id === undefined || !session.host.hasHarness) return;
  session.activity = 'looking for the first wrong node';
  const culprit = yield* findCulprit(session, session.caseOf(id));
  if (culprit) yield* session.note({ type: 'culprit', case: id, culprit });
}

function* askControl(
  session: ModelSession,
  subject: ModelCase,
): Steps<Pick<ControlEvidence, 'outcome' | 'summary'>> {
  const tool = TOOL_OF_CHECK[subject.check];
  if (!session.host.programs.control?.tools?.[tool]) {
    return { outcome: 'not-run', summary: `It has no ${tool}.` };
  }
  const said = session.found.has('control') ? null : yield* findDevices(session, 'control');
  if (said) return { outcome: 'not-run', summary: 'Its build lists no such device.' };
  const { failure } = yield* attempt(session, 'control', subject);
  return { outcome: failure ? 'failed' : 'passed', summary: failure?.finding.summary ?? '' };
}
