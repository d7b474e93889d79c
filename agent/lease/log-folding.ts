import stripAnsi from 'strip-ansi';
import { isPlainResult } from '../../core/ggml/test-output.ts';
import { count } from '../../core/text-format.ts';

/** Enough to show what ran just before a failure or a crash, and just after. */
const KEPT_AT_EACH_END = 16;

/**
 * Leaves the middle out of each long stretch of cases that simply passed or are not supported. The
 * evidence has their outcomes, and their lines would be a hundred times all else that a job stores.
 */
export class LogFolding {
  readonly #write: (line: string) => void;
  #stretch = 0;
  #latest: string[] = [];

  constructor(write: (line: string) => void) {
    this.#write = write;
  }

  write(line: string): void {
    if (!isPlainResult(stripAnsi(line).trimEnd())) {
      this.flush();
      this.#write(line);
    } else if (++this.#stretch <= KEPT_AT_EACH_END) {
      this.#write(line);
    } else if (this.#latest.push(line) > KEPT_AT_EACH_END) {
      this.#latest.shift();
    }
  }

  /** Ends the stretch. */
  flush(): void {
    const folded = this.#stretch - 2 * KEPT_AT_EACH_END;
    if (folded > 0) this.#write(`vklab: ${count(folded, 'more case')} passed or had no support`);
    for (const line of this.#latest) this.#write(line);
    this.#stretch = 0;
    this.#latest = [];
  }
}
