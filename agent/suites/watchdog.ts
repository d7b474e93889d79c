import type { Execution } from '../../core/engine/process/execution.ts';
import type { WatchOptions } from '../../core/engine/process/launch.ts';
import type { Stall } from '../../core/layer/findings.ts';
import type { DriverActivity, FenceWait } from '../../core/layer/recording.ts';

type Report = Pick<
  Execution,
  'stoppedFor' | 'seconds' | 'longestWaitSeconds' | 'waitSeconds' | 'silentSeconds' | 'stall'
>;

/** Another program may be filling the same shader cache, so its growth excuses only so much. */
const MAX_EXTENSIONS = 4;

/** The longest delay that a timer can hold. */
const MAX_DELAY_MS = 2 ** 31 - 1;

const LOOK_EVERY_MS = 250;

/**
 * Ends a process that falls silent or outlasts the budget. It allows for compiling shaders, which
 * the layer tells it of. Without the layer it can only guess from the driver's shader cache.
 */
export class Watchdog {
  /** How often `observe` should be called. */
  readonly lookEveryMs: number;
  readonly #watch: WatchOptions;
  readonly #controller = new AbortController();
  readonly #measureCache: () => Promise<number>;
  readonly #started = performance.now();
  readonly #budget: NodeJS.Timeout;
  /** Fires twice in a hang timeout: to measure the shader cache, and to measure it again. */
  readonly #silence: NodeJS.Timeout;
  readonly #waitSeconds: number[] = [];
  #pauseAt: number;
  #stoppedFor: Report['stoppedFor'] = null;
  #lastResult = this.#started;
  #ended: number | null = null;
  #longestWait = 0;
  #cacheBytes: number | null = null;
  #extensions = 0;
  #lastLook: number | null = null;
  /** The time that the driver has spent compiling since the last result. */
  #compileMs = 0;
  #fence: { wait: FenceWait; since: number } | null = null;
  #stall: Stall | undefined;

  constructor(watch: WatchOptions, measureCache: () => Promise<number>) {
    const { hangSeconds, limitSeconds, pauseSeconds = limitSeconds } = watch;
    this.#watch = watch;
    this.lookEveryMs = Math.min(LOOK_EVERY_MS, delayOf(hangSeconds / 4));
    this.#pauseAt = this.#started + pauseSeconds * 1000;
    this.#measureCache = measureCache;
    this.#budget = setTimeout(() => this.stop('budget'), delayOf(limitSeconds));
    this.#silence = setTimeout(() => void this.#onSilence(), delayOf(hangSeconds / 2));
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** A result has come. */
  feed(): void {
    if (this.#ended !== null) return;
    const now = performance.now();
    this.#longestWait = Math.max(this.#longestWait, now - this.#lastResult);
    this.#waitSeconds.push((now - this.#lastResult) / 1000);
    this.#lastResult = now;
    this.#compileMs = 0;
    this.#fence = null;
    this.#restartSilence();
    if (now >= this.#pauseAt) this.stop('budget');
  }

  pauseWithin(seconds: number): void {
    this.#pauseAt = Math.min(this.#pauseAt, performance.now() + seconds * 1000);
  }

  /** The layer has seen the driver do this since the last call. */
  observe({ compiling, wait }: DriverActivity): void {
    if (this.#ended !== null) return;
    const now = performance.now();
    const { hangSeconds, compileSeconds = 0, fenceSeconds = hangSeconds } = this.#watch;
    if (compiling) {
      this.#compileMs += now - (this.#lastLook ?? now);
      this.#restartSilence();
    }
    this.#lastLook = now;
    if (wait !== this.#fence?.wait) this.#fence = wait && { wait, since: now };

    if (this.#fenceSeconds() >= fenceSeconds) this.#giveUp();
    else if (this.#compileMs > Math.max(compileSeconds, hangSeconds) * 1000) {
      this.#stall = { on: 'compile', seconds: this.#compileMs / 1000 };
      this.stop('silence');
    }
  }

  stop(reason: NonNullable<Report['stoppedFor']>): void {
    if (this.#ended !== null) return;
    this.#stoppedFor = reason;
    this.dismiss();
    this.#controller.abort();
  }

  dismiss(): void {
    if (this.#ended !== null) return;
    clearTimeout(this.#budget);
    clearTimeout(this.#silence);
    this.#ended = performance.now();
  }

  report(): Report {
    return {
      stoppedFor: this.#stoppedFor,
      stall: this.#stall,
      seconds: (performance.now() - this.#started) / 1000,
      longestWaitSeconds: this.#longestWait / 1000,
      waitSeconds: this.#waitSeconds,
      silentSeconds: ((this.#ended ?? performance.now()) - this.#lastResult) / 1000,
    };
  }

  #restartSilence(): void {
    this.#cacheBytes = null;
    this.#extensions = 0;
    this.#silence.refresh();
  }

  #fenceSeconds(): number {
    return this.#fence ? (performance.now() - this.#fence.since) / 1000 : 0;
  }

  /** A wait that began only lately is not what the silence is about. */
  #giveUp(): void {
    const { hangSeconds, fenceSeconds = hangSeconds } = this.#watch;
    const seconds = this.#fenceSeconds();
    if (seconds >= Math.min(hangSeconds, fenceSeconds) / 4) this.#stall = { on: 'fence', seconds };
    this.stop('silence');
  }

  async #onSilence(): Promise<void> {
    const waitingSince = this.#lastResult;
    const bytes = this.#lastLook === null ? await this.#measureCache() : 0;
    if (this.#lastResult !== waitingSince || this.#ended !== null) return;
    const before = this.#cacheBytes;
    if (before === bytes || (before !== null && ++this.#extensions > MAX_EXTENSIONS)) {
      this.#giveUp();
      return;
    }
    this.#cacheBytes = bytes;
    this.#silence.refresh();
  }
}

function delayOf(seconds: number): number {
  return Math.min(Math.max(0, Math.ceil(seconds * 1000)), MAX_DELAY_MS);
}
