import type { Watch } from '../../core/suites/ops/command.ts';
import type { Execution } from '../../core/suites/ops/execution.ts';

type Report = Pick<Execution, 'stoppedFor' | 'seconds' | 'longestWaitSeconds' | 'silentSeconds'>;

/** Another program may be filling the same shader cache, so its growth excuses only so much. */
const MAX_EXTENSIONS = 4;

/** The longest delay that a timer can hold. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Ends a process that falls silent or outlasts the budget, and allows for compiling shaders. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly #measureCache: () => Promise<number>;
  readonly #started = performance.now();
  readonly #pauseAt: number;
  readonly #budget: NodeJS.Timeout;
  /** Fires twice in a hang timeout: to measure the shader cache, and to measure it again. */
  readonly #silence: NodeJS.Timeout;
  #stoppedFor: Report['stoppedFor'] = null;
  #lastResult = this.#started;
  #ended: number | null = null;
  #longestWait = 0;
  #cacheBytes: number | null = null;
  #extensions = 0;

  constructor(watch: Watch, measureCache: () => Promise<number>) {
    const { hangSeconds, limitSeconds, pauseSeconds = limitSeconds } = watch;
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
    this.#lastResult = now;
    this.#cacheBytes = null;
    this.#extensions = 0;
    this.#silence.refresh();
    if (now >= this.#pauseAt) this.stop('budget');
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
      seconds: (performance.now() - this.#started) / 1000,
      longestWaitSeconds: this.#longestWait / 1000,
      silentSeconds: ((this.#ended ?? performance.now()) - this.#lastResult) / 1000,
    };
  }

  async #onSilence(): Promise<void> {
    const waitingSince = this.#lastResult;
    const bytes = await this.#measureCache();
    if (this.#lastResult !== waitingSince || this.#ended !== null) return;
    const before = this.#cacheBytes;
    if (before === bytes || (before !== null && ++this.#extensions > MAX_EXTENSIONS)) {
      this.stop('silence');
      return;
    }
    this.#cacheBytes = bytes;
    this.#silence.refresh();
  }
}

function delayOf(seconds: number): number {
  return Math.min(Math.max(0, Math.ceil(seconds * 1000)), MAX_DELAY_MS);
}
