import { pack } from '../../../cases/packing.ts';
import { opsServedBy } from '../../../cases/shader-ops.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import { runListing } from './listing.ts';
import type { OpsSession } from './session.ts';

/** Finds, without computing, the cases that a budget must not leave out. */
export function* findAffected(session: OpsSession): Steps {
  const { ledger, shaders } = session;
  const { catalogue } = ledger.head;
  const changed = shaders.base && shaders.head?.changedSince(shaders.base);
  const ops = opsServedBy(changed ?? [], catalogue.ops());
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
