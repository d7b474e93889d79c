import type { Lease } from '../../core/api/lease.ts';
import type { FailedBuild } from '../../core/protocol/build.ts';
import { MAX_REASON_LENGTH } from '../../core/protocol/http.ts';
import { asNothing, type Call, type Connection, callPatiently } from './connection.ts';
import { downloadTo, uploadOf } from './transfers.ts';

/** The calls about the builds that a lease names. They outlast an outage of the lab. */
export class BuildClient {
  readonly #connection: Connection;
  readonly #lease: Lease;
  readonly #signal: AbortSignal;

  constructor(connection: Connection, lease: Lease, signal: AbortSignal) {
    this.#connection = connection;
    this.#lease = lease;
    this.#signal = signal;
  }

  saveBundle(id: string, file: string): Promise<void> {
    return this.#call(id, 'bundle', downloadTo(file));
  }

  async putBundle(id: string, file: string, sha256: string, seconds: number): Promise<void> {
    await this.#call(id, `bundle?sha256=${sha256}&seconds=${seconds}`, await uploadOf(file));
  }

  putFailure(id: string, failed: FailedBuild): Promise<void> {
    return this.#call(id, 'failure', { method: 'PUT', body: failed, read: asNothing });
  }

  drop(id: string, reason: string): Promise<void> {
    const body = { reason: reason.slice(0, MAX_REASON_LENGTH) };
    return this.#call(id, 'drop', { method: 'POST', body, read: asNothing });
  }

  #call(id: string, route: string, call: Omit<Call<void>, 'path' | 'signal'>): Promise<void> {
    const { id: leaseId, fence } = this.#lease;
    const path = `leases/${encodeURIComponent(leaseId)}/builds/${encodeURIComponent(id)}/${route}`;
    return callPatiently(this.#connection, { ...call, path, fence, signal: this.#signal });
  }
}
