import type { CaseFailure } from '../../../engine/evidence.ts';
import { identifyDevice, NAME_ONLY, notTheTestProgram } from '../../../engine/listing.ts';
import { unusualTimeouts } from '../../../engine/policy.ts';
import { deathOf, type Execution, endedAbnormally } from '../../../engine/process/execution.ts';
import type { Transcript } from '../../../engine/process/transcript.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import { recordIncident } from './batch.ts';
import type { OpsSession } from './session.ts';

type Mode = 'test' | 'support';

export function* runListing(session: OpsSession, side: SideName, mode: Mode): Steps<Execution> {
  return yield* session.execute({
    side,
    mode,
    backend: session.programOf(side).backend ?? null,
    workers: 1,
    env: mode === 'test' ? NAME_ONLY : {},
    listOnly: true,
    hangSeconds: session.policy.hangTimeoutSeconds,
    limitSeconds: Number.POSITIVE_INFINITY,
  });
}

/** Starts the program without computing, and says how it died if it did. */
export function* tryStart(session: OpsSession, side: SideName): Steps<CaseFailure | null> {
  const { program } = session.ledger[side];
  const execution = yield* runListing(session, side, program?.partialListing ? 'support' : 'test');
  return diedListing(execution) ? deathOf(execution) : null;
}

function diedListing(execution: Execution): boolean {
  // Exit code 1 before any case is a checked Vulkan error, or no device by that name.
  const { transcript, code } = execution;
  const gaveUp = code === 1 && !transcript.closed && transcript.results.length === 0;
  return (
    endedAbnormally(execution) || (gaveUp && transcript.banners.size > 0 && !isRefusal(transcript))
  );
}

function isRefusal({ tail }: Transcript): boolean {
  return tail.some((line) => /no device named|^\s*Usage:/.test(line));
}

/**
 * Records a side's device and cases. Returns false if the program dies each time it starts.
 * Other backends ignore the Vulkan switch, and are listed by `support` instead.
 */
export function* listCases(session: OpsSession, side: SideName): Steps<boolean> {
  const { backend = 'Vulkan' } = session.programOf(side);
  const modes: Mode[] = backend.startsWith('Vulkan') ? ['test', 'support'] : ['support'];
  let deaths: Execution[] = [];
  let computing: Execution | undefined;
  for (const mode of modes) {
    const attempts = yield* attemptListing(session, side, mode);
    const listing = attempts.find((execution) => !diedListing(execution));
    if (listing?.transcript.computed && mode === 'test') {
      computing = listing;
      continue;
    }
    // A death under `test` may be a case's, so only those of the mode that worked are a start's.
    deaths = attempts.filter(diedListing);
    if (!listing) continue;
    // A program with no `support` mode still showed its device, and names its cases as it runs.
    yield* recordListing(
      session,
      side,
      listing.transcript.recognised ? listing : (computing ?? listing),
      mode,
    );
    break;
  }
  const last = deaths.at(-1);
  if (!session.ledger[side].program && last && !seemsToBeTheProgram(last))
    throw notTheTestProgram(side, last);
  for (const death of deaths) {
    yield* recordIncident(session, { side, stage: 'start', failure: deathOf(death) });
  }
  return session.ledger[side].program !== null;
}

function* attemptListing(session: OpsSession, side: SideName, mode: Mode): Steps<Execution[]> {
  const attempts: Execution[] = [];
  for (let tries = 0; tries < 3; tries++) {
    const execution = yield* runListing(session, side, mode);
    attempts.push(execution);
    const { transcript, stoppedFor } = execution;
    if (!diedListing(execution) || transcript.computed || stoppedFor === 'silence') break;
  }
  return attempts;
}

/** A program that crashes before its first word gets the benefit of the doubt. */
function seemsToBeTheProgram({ transcript, signal, code, stoppedFor }: Execution): boolean {
  if (transcript.recognised) return true;
  if (stoppedFor === 'silence') return transcript.tail.length === 0;
  return signal !== null || Math.abs(code ?? 0) > 127;
}

function* recordListing(
  session: OpsSession,
  side: SideName,
  listing: Execution,
  mode: Mode,
): Steps {
  // Results are compared only on one device, so base must find the one that head found.
  const deviceName = session.ledger.head.program?.device;
  const found = identifyDevice(side, { deviceName, ...session.programOf(side) }, listing);
  session.shaders[side] = listing.capture?.index;
  const cases = listing.transcript.results.map(({ name }) => name);
  const { host, policy } = session;
  const how = { os: host.os, twin: policy.twin?.source, ...unusualTimeouts(policy) };
  const errors = [...listing.transcript.startViolations.values()];
  const violations = policy.validation ? errors : undefined;
  yield* session.record({ ...found, ...how, violations, partialListing: mode === 'support' });
  yield* session.record({ type: 'listing', side, cases });
}
