import { setTimeout as delay } from 'node:timers/promises';
import type { Evidence } from '../../core/suites/schemas.ts';

const PATIENCE_MS = 1000;

interface Uploading {
  put: (chunk: number, evidence: Evidence) => Promise<void>;
  /** No verdict can be drawn from evidence with a gap, so this must end the task. */
  onFailure: (reason: unknown) => void;
}

/** Sends a task's evidence in numbered chunks, in order. */
export class EvidenceUpload {
  readonly #uploading: Uploading;
  #recorded = 0;
  #sent = 0;
  #queue: Promise<void> = Promise.resolve();

  constructor(uploading: Uploading) {
    this.#uploading = uploading;
  }

  /**
   * Waits for the lab to have it, since the next cases may take this machine down. While the lab
   * is away it doesn't wait: the work goes on, and the evidence follows later.
   */
  async record(evidence: Evidence): Promise<void> {
    const chunk = this.#recorded++;
    const isKeepingUp = this.#sent === chunk;
    this.#queue = this.#queue.then(async () => {
      await this.#uploading.put(chunk, evidence);
      this.#sent += 1;
    });
    const settled = this.#queue.catch(this.#uploading.onFailure);
    if (isKeepingUp) await Promise.race([settled, delay(PATIENCE_MS, undefined, { ref: false })]);
  }

  /** Waits until the lab has all of it, and gives the number of chunks. */
  async finish(): Promise<number> {
    await this.#queue;
    return this.#sent;
  }
}
