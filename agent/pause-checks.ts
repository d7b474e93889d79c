import { MAX_PAUSE_LENGTH } from '../core/api/lease.ts';
import { messageOf } from '../core/errors.ts';

/**
 * Gives the reason why the host should get no task now, or null. The reason is shown to all who can
 * see the lab, after "paused: ", so it is a clause such as `its battery is at 12%`.
 */
export type PauseCheck = (signal: AbortSignal) => Promise<string | null>;

/** The first reason that a check gives. The message of a check that throws is a reason too. */
export async function pauseReason(
  pauseChecks: PauseCheck[],
  signal: AbortSignal,
): Promise<string | null> {
  for (const check of pauseChecks) {
    const reason = await check(signal).catch(messageOf);
    signal.throwIfAborted();
    if (reason !== null) return reason.slice(0, MAX_PAUSE_LENGTH);
  }
  return null;
}

/** Returns a task to the lab without using up an attempt. The message says who needs the host. */
export class HandBack extends Error {}
