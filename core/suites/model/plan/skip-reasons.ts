import { pack } from '../../../cases/packing.ts';
import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../group-by.ts';
import { SIDES } from '../../../protocol/job.ts';
import { listed } from '../../../text-format.ts';
import { type ModelCase, siblingOf, TOOL_OF_CHECK } from '../cases.ts';
import type { ModelSession } from './session.ts';

interface SkipReason {
  reason: string;
  obstacle?: string;
}

/** Records which of the cases are skipped and why, and returns the others. */
export function* recordSkips(
  session: ModelSession,
  ids: number[],
  reasonToSkip: (session: ModelSession, subject: ModelCase) => SkipReason | null,
): Steps<number[]> {
  const all = ids.map((id) => ({ id, ...reasonToSkip(session, session.caseOf(id)) }));
  for (const [reason, group] of groupBy(all, (it) => it.reason)) {
    if (reason === undefined) continue;
    const cases = pack(group.map(({ id }) => id));
    yield* session.note({ type: 'excused', cases, reason, obstacle: group[0].obstacle ?? null });
  }
  return all.filter(({ reason }) => reason === undefined).map(({ id }) => id);
}

/** What a case needs and the host lacks. The change is not to blame for it. */
export function missingRequirement(
  { host, found }: ModelSession,
  subject: ModelCase,
): SkipReason | null {
  const { check, model, source, settings } = subject;
  const file = host.models.get(source);
  if (typeof file === 'object') {
    return {
      reason: `of \`${model}\`, which is not at hand`,
      obstacle: `${model}: ${file.detail}`,
    };
  }
  const without = SIDES.filter((side) => !host.programs[side].tools?.[TOOL_OF_CHECK[check]]);
  if (without.length > 0) {
    return { reason: `for want of \`${TOOL_OF_CHECK[check]}\` in the build of ${listed(without)}` };
  }
  if (check === 'SERVER' && !host.hasCurl) {
    return { reason: "for want of `curl` on the device's host, to send requests to the server" };
  }
  const hasOneGpu = SIDES.some((side) => (found.get(side)?.all.size ?? 0) < 2);
  return settings.gpus === 'all' && hasOneGpu ? { reason: 'for want of a second GPU' } : null;
}

/** The other checks of a model that does not run would only say so again. */
export function smokeFailed(
  { ledger: { head } }: ModelSession,
  subject: ModelCase,
): SkipReason | null {
  const { apart } = head.historyOf(head.catalogue.idOf(siblingOf(subject, 'SMOKE')) ?? -1);
  const isSure = apart.runs > 0 && apart.failures === apart.runs;
  return isSure ? { reason: 'of models and settings whose smoke run fails' } : null;
}
