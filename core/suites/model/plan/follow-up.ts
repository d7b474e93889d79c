import type { Variables } from '../../../protocol/job.ts';
import {
  curesOf,
  isCureBelievable,
  PASSES_TO_CURE,
  patientsOf,
  type RemedyTrial,
  remedies,
} from '../../ops/plan/cures.ts';
import { type ModelCase, TOOLS } from '../cases.ts';
import type { ControlEvidence } from '../evidence.ts';
import { attempt } from './attempt.ts';
import { findDevices } from './devices.ts';
import type { Session, Steps } from './session.ts';

/** Asks what a maintainer would ask next: which feature, and is it only this backend? */
export function* followUp(session: Session): Steps {
  const { ledger, policy, bench } = session;
  for (const id of patientsOf(ledger, policy, true)) {
    if (bench.programs.control && session.hasTime) {
      session.activity = 'repeating failures';
      const seen = yield* askControl(session, session.caseOf(id));
      const [found] = session.found.get('control')?.one.keys() ?? [];
      const backend = found ?? bench.programs.control.backend ?? 'another build';
      yield { record: { type: 'control', case: id, backend, ...seen } };
    }
    yield* findCures(session, id);
  }
}

function* askControl(
  session: Session,
  subject: ModelCase,
): Steps<Pick<ControlEvidence, 'outcome' | 'summary'>> {
  const tool = TOOLS[subject.check];
  if (!session.bench.programs.control?.tools?.[tool]) {
    return { outcome: 'not-run', summary: `It has no ${tool}.` };
  }
  const said = session.found.has('control') ? null : yield* findDevices(session, 'control');
  if (said) return { outcome: 'not-run', summary: 'Its build lists no such device.' };
  const { failure } = yield* attempt(session, 'control', subject);
  return { outcome: failure ? 'failed' : 'passed', summary: failure?.finding.summary ?? '' };
}

function* findCures(session: Session, id: number): Steps {
  const { program } = session.ledger.head;
  if (!program?.backend?.startsWith('Vulkan')) return;
  session.activity = 'switching features off';
  const trials: RemedyTrial[] = [];
  for (const env of remedies(program)) {
    if (!session.hasTime) return;
    trials.push({ env, seen: yield* tryWith(session, session.caseOf(id), env) });
  }
  const rerun = (): Steps<RemedyTrial['seen']> => tryWith(session, session.caseOf(id), {}, 1);
  if (yield* isCureBelievable(trials, rerun)) {
    yield* session.record(curesOf(session.ledger, id, trials));
  }
}

function* tryWith(
  session: Session,
  subject: ModelCase,
  env: Variables,
  runs = PASSES_TO_CURE,
): Steps<RemedyTrial['seen']> {
  for (let passes = 0; passes < runs; passes++) {
    const { failure } = yield* attempt(session, 'head', subject, env);
    if (failure) return failure;
  }
  return 'passed';
}
