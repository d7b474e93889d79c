import type { AgentProfile, PollReply } from '../../core/api/lease.ts';
import { HOW_TO_UPDATE, VERSION_HEADER } from '../../core/protocol/http.ts';
import { type AgentConnection, callPatiently } from './connection.ts';

/** All that an agent tells the lab when it asks for work. */
export interface Offer {
  profile: AgentProfile;
  warmTrees: string[];
  /** The ids of the leases that it is working on. */
  leases: string[];
}

/** Shorter than the idle time after which common proxies close a connection. */
export const LONG_POLL_SECONDS = 25;

/** A reply that is this late will not come: the lab's machine went down without closing. */
const LATE_SECONDS = 15;

/** Asks for a task, and gets none if none comes up within the wait. */
export function poll(
  connection: AgentConnection,
  { profile, ...rest }: Offer,
  waitSeconds: number,
  signal: AbortSignal,
): Promise<PollReply> {
  const { version } = connection;
  return callPatiently(connection, 'POST /api/leases', {
    body: { ...profile, ...rest, version, waitSeconds },
    timeLimitMs: (waitSeconds + LATE_SECONDS) * 1000,
    onResponse: ({ headers }) => noteSkew(connection, headers.get(VERSION_HEADER)),
    signal,
  });
}

/** The lab's version that each connection last heard of, so that a difference is told once. */
const heard = new WeakMap<AgentConnection, string>();

function noteSkew(connection: AgentConnection, lab: string | null): void {
  if (lab === null || lab === heard.get(connection)) return;
  heard.set(connection, lab);
  if (lab === connection.version) return;
  const fields = { agent: connection.version, lab, advice: HOW_TO_UPDATE };
  connection.logger.warn(fields, 'the lab has another version, and the agent works on');
}
