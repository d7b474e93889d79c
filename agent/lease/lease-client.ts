import { createHash } from 'node:crypto';
import { type Lease, type SentEvidence, UNKNOWN_LISTING } from '../../core/api/lease.ts';
import type { Route, RouteInput, RouteReply } from '../../core/api/route-table.ts';
import type { Progress } from '../../core/protocol/job.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import {
  type AgentConnection,
  type CallOptions,
  callOnce,
  callPatiently,
  RefusedCall,
} from './connection.ts';

/** A shorter listing costs less to send than to ask about. */
const LONG_LISTING = 1000;

/** The lab no longer counts the task as this agent's: it expired, or was cancelled or revoked. */
export function isLeaseLost(error: unknown): boolean {
  return error instanceof RefusedCall && [401, 403, 404, 409].includes(error.status);
}

type LeaseRoute = Route & `${string} /api/leases/:id/${string}`;

/** The calls that belong to one lease. All but the heartbeat outlast an outage of the lab. */
export class LeaseClient {
  readonly #connection: AgentConnection;
  readonly #lease: Lease;
  readonly #signal: AbortSignal;

  constructor(connection: AgentConnection, lease: Lease, signal: AbortSignal) {
    this.#connection = connection;
    this.#lease = lease;
    this.#signal = signal;
  }

  /** Adds the lease's id and fence, and its signal unless the call has one of its own. */
  call<R extends LeaseRoute>(
    route: R,
    input: Omit<RouteInput<R>, 'id'> & Partial<CallOptions>,
  ): Promise<RouteReply<R>> {
    const { id, fence } = this.#lease;
    const call = { id, fence, signal: this.#signal, ...input };
    return callPatiently(this.#connection, route, call as unknown as RouteInput<R> & CallOptions);
  }

  heartbeat(progress: Progress, signal: AbortSignal): Promise<void> {
    const { id, fence, seconds } = this.#lease;
    // One beat that gets stuck must leave time for another.
    const timeLimitMs = Math.ceil((seconds * 1000) / 2);
    const call = { id, fence, body: { progress }, timeLimitMs, signal };
    return callOnce(this.#connection, 'POST /api/leases/:id/heartbeat', call);
  }

  /** A listing is megabytes long and the lab nearly always has it, so its hash goes first. */
  putEvidence(chunk: number, item: Evidence): Promise<void> {
    const put = (sent: SentEvidence): Promise<void> =>
      this.call('PUT /api/leases/:id/evidence/:chunk', { chunk, body: { evidence: [sent] } });
    const isLong = item.type === 'listing' && item.cases.length >= LONG_LISTING;
    if (!isLong) return put(item);
    const hash = createHash('sha256').update(JSON.stringify(item.cases)).digest('hex');
    return put({ type: 'listing-hash', side: item.side, hash }).catch((error: unknown) => {
      if (error instanceof RefusedCall && error.status === UNKNOWN_LISTING) return put(item);
      throw error;
    });
  }
}
