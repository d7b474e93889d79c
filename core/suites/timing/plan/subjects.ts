import { isCaseName } from '../../../cases/selection.ts';
import { noCaseMatches, type SuiteEnded } from '../../../engine/session.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import type { Model } from '../../../options/model-source.ts';
import { SIDES } from '../../../protocol/job.ts';
import { hasSelection } from '../case-choice.ts';
import type { TimingSubject } from '../ledger.ts';
import { opsOfPass } from '../model-ops.ts';
import { modelRows } from '../models.ts';
import { shapeProblemOf } from '../shapes.ts';
import { traceChanges } from './changes.ts';
import { listPerfCases } from './listing.ts';
import type { TimingSession } from './session.ts';

/** Records what there is to time, and gives this slice's part of it in the order of the survey. */
export function* findSubjects(session: TimingSession): Steps<TimingSubject[]> {
  const { ledger, policy, host } = session;
  for (const [source, trouble] of host.models) {
    if (typeof trouble !== 'string') yield* session.record({ type: 'no-model', source, trouble });
  }
  if (policy.ops || policy.modelOps) yield* findOpCases(session);
  const { subjects, oneSided, skipped } = ledger.subjectList();
  const matches =
    subjects.filter(({ kind }) => kind === 'op').length + oneSided.length + skipped.size;
  const isListed = SIDES.every((side) => !ledger.programs[side]?.partialListing);
  if (matches === 0 && isListed && hasSelection(policy)) throw nothingMatches(session);
  return subjects
    .filter((_, index) => policy.slice === null || index % policy.slices === policy.slice)
    .filter((it) => it.kind === 'op' || !ledger.missingModels.has(it.source));
}

function* findOpCases(session: TimingSession): Steps {
  const models = session.policy.modelOps ? session.policy.models : [];
  for (const model of models) yield* findModelOps(session, model);
  for (const side of SIDES) yield* listPerfCases(session, side);
  const problem = obstacleToHarness(session) ?? (yield* traceChanges(session));
  if (!problem) return;
  yield* session.record({ type: 'no-harness', problem });
  for (const model of models)
    yield* refuseOpsOf(session, model, `That takes the harness: ${problem}.`);
}

function nothingMatches({ ledger, policy }: TimingSession): SuiteEnded {
  const unmatched = ledger.unmatchedOps();
  const ended = noCaseMatches([...ledger.listings.head], policy, unmatched);
  const [why] = unmatched.filter(isCaseName).flatMap((name) => shapeProblemOf(name) ?? []);
  if (why) ended.evidence.advice = `Nor is it a shape: ${why}`;
  else if (ledger.harnessProblem) {
    ended.evidence.advice ??= `Other cases take the harness: ${ledger.harnessProblem}.`;
  }
  return ended;
}

function refuseOpsOf(session: TimingSession, { source }: Model, why: string): Steps {
  const trouble = { kind: 'no-model', detail: `Its ops can't be timed. ${why}` } as const;
  return session.record({ type: 'no-model', source, trouble });
}

function* findModelOps(session: TimingSession, model: Model): Steps {
  const header = yield* ask('readModelHeader', model);
  if ('kind' in header) {
    return yield* session.record({ type: 'no-model', source: model.source, trouble: header });
  }
  const rows = modelRows(session.policy.models, session.policy.matrix)
    .filter(({ source }) => source === model.source)
    .map((row) => ({ row: row.name, tokens: row.width, ops: opsOfPass(header, row) }));
  const shapes = rows.flatMap(({ ops }) => ops.map(([shape]) => shape));
  const [why] = [
    ...(Number(header.metadata.get('split.count')) > 1 ? ['It is split over several files.'] : []),
    ...(shapes.length === 0 ? ['It has no weights that vklab knows.'] : []),
    ...shapes.flatMap((shape) => shapeProblemOf(shape) ?? []),
  ];
  if (why) return yield* refuseOpsOf(session, model, why);
  for (const row of rows) yield* session.record({ type: 'model-ops', ...row });
}

function obstacleToHarness({ host, places }: TimingSession): string | null {
  if (!host.harness) return 'the host has none';
  const isListed = SIDES.every((side) => places.perf[side].size > 0);
  return host.harness.problem ?? (isListed ? null : 'the program did not list its cases');
}
