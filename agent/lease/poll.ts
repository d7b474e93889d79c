import {
  type AgentProfile,
  type Lease,
  type PollRequest,
  pollReplySchema,
} from '../../core/protocol/lease.ts';
import { asJson, type Connection, callPatiently } from './connection.ts';

/** Shorter than the idle time after which common proxies close a connection. */
export const LONG_POLL_SECONDS = 25;

/** A reply that is this late will not come: the lab's machine went down without closing. */
const LATE_SECONDS = 15;

export interface Offer {
  profile: AgentProfile;
  warmTrees: string[];
}

/** Asks for a task, and gives null when none came up within the wait. */
export async function poll(
  connection: Connection,
  { profile, warmTrees }: Offer,
  waitSeconds: number,
  signal: AbortSignal,
): Promise<Lease | null> {
  const { lease } = await callPatiently(connection, {
    method: 'POST',
    path: 'leases',
    body: { ...profile, warmTrees, waitSeconds } satisfies PollRequest,
    timeLimitMs: (waitSeconds + LATE_SECONDS) * 1000,
    read: asJson(pollReplySchema),
    signal,
  });
  return lease;
}
