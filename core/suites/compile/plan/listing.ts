import { identifyDevice, NAME_ONLY } from '../../../engine/listing.ts';
import { deathOf, type Execution, endedAbnormally } from '../../../engine/process/execution.ts';
import { filterOfNames, launchOf } from '../../../engine/process/launch.ts';
import { SuiteEnded } from '../../../engine/session.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { CompileSession } from './session.ts';

/** A failure to start must show this often before the program is given up. */
const ATTEMPTS = 3;

/** Starts the device and records a side's cases. Base goes first, to show that the device works. */
export function* listCases(session: CompileSession, side: SideName): Steps {
  const incident = { type: 'incident', side, stage: 'start', request: null, batch: null } as const;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const listing = yield* runListing(session, side);
    // ggml goes on without a device that it can't start.
    const lostDevice = side === 'head' && listing.transcript.description === null;
    if (!lostDevice && !endedAbnormally(listing)) return yield* record(session, side, listing);
    yield* session.record({ ...incident, setting: 'apart', failure: deathOf(listing) });
    if (listing.stoppedFor === 'silence') break;
  }
  throw new SuiteEnded(side, 'no-start');
}

/** With base's host code head has base's cases, and need only show that it starts. */
function inheritedListing({ policy, listed }: CompileSession, side: SideName): string[] | null {
  return side === 'head' && policy.shadersOnly ? listed : null;
}

function runListing(session: CompileSession, side: SideName): Steps<Execution> {
  const { file, backend = null } = session.programOf(side);
  const { env, withoutLayer } = session.dryLaunchOf(side);
  const first = inheritedListing(session, side)?.[0];
  const command = {
    side,
    mode: 'test',
    backend,
    workers: 1,
    ...(first && filterOfNames([first])),
    env: { ...env, ...NAME_ONLY },
    listOnly: true,
    validation: false,
    hangSeconds: session.policy.hangTimeoutSeconds,
    limitSeconds: Number.POSITIVE_INFINITY,
    activity: `listing cases on ${side}`,
  } as const;
  return ask('run', { ...launchOf(command, file), withoutLayer });
}

function* record(session: CompileSession, side: SideName, listing: Execution): Steps {
  const { host, policy, ledger } = session;
  const deviceName = ledger.base.program?.device;
  const found = identifyDevice(side, { deviceName, ...session.programOf(side) }, listing);
  if (!found.backend?.startsWith('Vulkan')) {
    throw new SuiteEnded(side, 'no-device', [`${found.backend} is not a Vulkan device.`]);
  }
  yield* session.record({
    ...found,
    os: host.os,
    twin: policy.twin?.source,
    partialListing: false,
  });
  // The catalogues of both sides share the numbering of a frozen list.
  const cases =
    inheritedListing(session, side) ?? listing.transcript.results.map(({ name }) => name);
  Object.freeze(cases);
  session.listed = cases;
  yield* session.record({ type: 'listing', side, cases });
}
