import { createHash } from 'node:crypto';
import {
  type Lease,
  type LeaseEnd,
  type SentEvidence,
  UNKNOWN_LISTING,
} from '../../core/api/lease.ts';
import type { Progress } from '../../core/protocol/job.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import {
  asNothing,
  type Call,
  type Connection,
  callOnce,
  callPatiently,
  Refusal,
} from './connection.ts';
import { savingTo } from './transfers.ts';

/** A shorter listing costs less to send than to ask about. */
const LONG_LISTING = 1000;

/** The lab no longer counts the task as this agent's: it expired, or was cancelled or revoked. */
export function isLeaseLost(error: unknown): boolean {
  return error instanceof Refusal && [401, 403, 404, 409].includes(error.status);
}

export function saveIdleSource(
  connection: Connection,
  jobId: string,
  { have, packFile, signal }: { have: string[]; packFile: string; signal: AbortSignal },
): Promise<void> {
  const path = `leases/idle-builds/${encodeURIComponent(jobId)}/source`;
  return callOnce(connection, {
    method: 'POST',
    path,
    body: { have },
    ...savingTo(packFile),
    signal,
  });
}

/** The calls that belong to one lease. All but the heartbeat outlast an outage of the lab. */
export class LeaseClient {
  readonly #connection: Connection;
  readonly #lease: Lease;
  readonly #signal: AbortSignal;

  constructor(connection: Connection, lease: Lease, signal: AbortSignal) {
    this.#connection = connection;
    this.#lease = lease;
    this.#signal = signal;
  }

  heartbeat(progress: Progress, signal: AbortSignal): Promise<void> {
    const call = this.#call('POST', 'heartbeat', { progress });
    // One beat that gets stuck must leave time for another.
    const timeLimitMs = Math.ceil((this.#lease.seconds * 1000) / 2);
    return callOnce(this.#connection, { ...call, timeLimitMs, signal });
  }

  saveSource(have: string[], packFile: string, signal: AbortSignal): Promise<void> {
    const call = this.#call('POST', 'source', { have });
    return callPatiently(this.#connection, { ...call, ...savingTo(packFile), signal });
  }

  /** A listing is megabytes long and the lab nearly always has it, so its hash goes first. */
  putEvidence(chunk: number, item: Evidence): Promise<void> {
    const put = (sent: SentEvidence): Promise<void> =>
      callPatiently(this.#connection, this.#call('PUT', `evidence/${chunk}`, { evidence: [sent] }));
    const isLong = item.type === 'listing' && item.cases.length >= LONG_LISTING;
    if (!isLong) return put(item);
    const hash = createHash('sha256').update(JSON.stringify(item.cases)).digest('hex');
    return put({ type: 'listing-hash', side: item.side, hash }).catch((error: unknown) => {
      if (error instanceof Refusal && error.status === UNKNOWN_LISTING) return put(item);
      throw error;
    });
  }

  putLog(chunk: number, text: string): Promise<void> {
    return callPatiently(this.#connection, this.#call('PUT', `log/${chunk}`, { text }));
  }

  end(end: LeaseEnd): Promise<void> {
    return callPatiently(this.#connection, this.#call('POST', 'end', end));
  }

  #call(method: 'POST' | 'PUT', route: string, body: unknown): Call<void> {
    const { id, fence } = this.#lease;
    const path = `leases/${encodeURIComponent(id)}/${route}`;
    return { method, path, body, fence, read: asNothing, signal: this.#signal };
  }
}
