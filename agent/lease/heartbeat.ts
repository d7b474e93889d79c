import { setTimeout as delay } from 'node:timers/promises';
import type { Progress } from '../../core/protocol/job.ts';
import { isLeaseLost } from './lease-client.ts';

/** Beats carry the progress out and a cancellation back, so they come more often than a lease needs. */
const LONGEST_PAUSE_MS = 1000;

interface Beating {
  leaseSeconds: number;
  send: (progress: Progress, signal: AbortSignal) => Promise<void>;
  onLost: (reason: unknown) => void;
}

/** Keeps a lease alive until it is stopped. */
export class Heartbeat {
  progress: Progress = { activity: 'starting' };
  readonly #stopping = new AbortController();

  constructor(beating: Beating) {
    void this.#beat(beating);
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #beat({ leaseSeconds, send, onLost }: Beating): Promise<void> {
    const { signal } = this.#stopping;
    const pause = Math.min(LONGEST_PAUSE_MS, (leaseSeconds * 1000) / 4);
    while (!signal.aborted) {
      // A beat that fails is not repeated: the next one is its retry, and the work goes on.
      await send(this.progress, signal).catch((error: unknown) => {
        if (isLeaseLost(error)) onLost(error);
      });
      await delay(pause, undefined, { signal }).catch(() => {});
    }
  }
}
