import { setTimeout as delay } from 'node:timers/promises';
import { MAX_SPIRV_BYTES } from '../../core/layer/evidence.ts';
import { type DriverActivity, Recording } from '../../core/layer/recording.ts';
import { fingerprintOf } from '../../core/layer/spirv.ts';
import type { ScratchFolder } from '../transports/scratch-folder.ts';

const EVENTS = 'events.jsonl';
const CHUNK_BYTES = 2 ** 20;

/** A whole suite records a few MiB. What lies beyond this is not read. */
const MAX_RECORDING_BYTES = 64 * 2 ** 20;

/** Reads what one process records into a folder on the device's host. */
export class LayerEventReader {
  readonly recording = new Recording();
  readonly #scratch: ScratchFolder;
  readonly #decoder = new TextDecoder();
  #offset = 0;
  #reading = Promise.resolve();

  constructor(scratch: ScratchFolder) {
    this.#scratch = scratch;
  }

  /** Reports what the driver is doing until the process has `ended`, and then reads the rest. */
  async follow(
    everyMs: number,
    onActivity: (activity: DriverActivity) => void,
    ended: AbortSignal,
  ): Promise<void> {
    while (await delay(everyMs, true, { signal: ended }).catch(() => false)) {
      await this.catchUp();
      if (this.recording.started) onActivity(this.recording.look());
    }
    await this.catchUp();
  }

  /** Reads what has been recorded so far. Calls are queued, as they share one offset in the file. */
  catchUp(): Promise<void> {
    this.#reading = this.#reading.then(() => this.#readOn());
    return this.#reading;
  }

  /** The module with this key, if the layer left it behind as a suspect. */
  async moduleOf(key: string): Promise<Uint8Array | null> {
    const compiles = [...this.recording.pipelines.values()].filter(({ shader }) => shader === key);
    for (const { pipeline } of compiles) {
      const bytes = await this.#scratch.read(`pipeline-${pipeline}.spv`, 0, MAX_SPIRV_BYTES);
      if (bytes.length > 0) return fingerprintOf(bytes)?.key === key ? bytes : null;
    }
    return null;
  }

  async #readOn(): Promise<void> {
    while (this.#offset < MAX_RECORDING_BYTES) {
      const bytes = await this.#scratch.read(EVENTS, this.#offset, CHUNK_BYTES);
      this.#offset += bytes.length;
      this.recording.push(this.#decoder.decode(bytes, { stream: true }));
      if (bytes.length < CHUNK_BYTES) return;
    }
  }
}
