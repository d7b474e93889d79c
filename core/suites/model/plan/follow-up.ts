import { findCures, hasSwitches, representativeFailures } from '../../../engine/cures.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { ModelCase } from '../cases.ts';
import { TOOLS } from '../cases.ts';
import type { ControlEvidence } from '../evidence.ts';
import { attempt } from './attempt.ts';
import { findDevices } from './devices.ts';
import type { ModelSession } from './session.ts';

/** Asks what a maintainer would ask next: which feature, and is it only this backend? */
export function* followUp(session: ModelSession): Steps {
  const { ledger, policy, bench } = session;
  for (const id of representativeFailures(ledger, policy, true)) {
    if (bench.programs.control && session.hasTime) {
      session.activity = 'repeating failures';
      const seen = yield* askControl(session, session.caseOf(id));
      const [found] = session.found.get('control')?.one.keys() ?? [];
      const backend = found ?? bench.programs.control.backend ?? 'another build';
      yield* session.note({ type: 'control', case: id, backend, ...seen });
    }
    if (!hasSwitches(ledger)) continue;
    session.activity = 'switching features off';
    yield* findCures(session, id, function* (env) {
      const { failure } = yield* attempt(session, 'head', session.caseOf(id), env);
      return failure ?? 'passed';
    });
  }
}

function* askControl(
  session: ModelSession,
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
