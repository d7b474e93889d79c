import { identifyDevice, NAME_ONLY } from '../../../engine/listing.ts';
import { endedAbnormally } from '../../../engine/process/execution.ts';
import { argumentsOf } from '../../../engine/process/launch.ts';
import { SuiteEnded } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { Measurement } from '../samples.ts';
import type { TimingSession } from './session.ts';

/** Each side's listing may take this much of the budget, where it has to run the cases. */
const LISTING_SHARE = 0.15;

/** Records a side's device and perf cases. */
export function* listPerfCases(session: TimingSession, side: SideName): Steps {
  const program = session.host[side];
  let listing = yield* nameCases(session, side, 'perf');
  // No flag lists the perf cases, and other backends ignore the Vulkan switch.
  if (listing.transcript.computed) {
    const command = { mode: 'perf', backend: program.backend ?? null, workers: 1 } as const;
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

/** Has the program name a whole list without running it, and notes the cases' places if it does. */
export function* nameCases(
  session: TimingSession,
  side: SideName,
  mode: 'perf' | 'test',
): Steps<Measurement> {
  const listing = yield* session.run(side, {
    args: argumentsOf({ mode, backend: session.expected(side).backend, workers: 1 }),
    env: NAME_ONLY,
    listOnly: true,
    limitSeconds: Number.POSITIVE_INFINITY,
  });
  const { computed, results } = listing.transcript;
  if (!computed && !endedAbnormally(listing)) {
    session.places[mode][side] = new Map(results.map(({ name }, place) => [name, place]));
  }
  return listing;
}
