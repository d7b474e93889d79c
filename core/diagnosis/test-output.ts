import { CLOSING, FAILING_LIST, readListedFailure, readResult } from '../ggml/test-output.ts';
import { detached } from '../line-splitter.ts';
import { readTidiedFailure } from './tidied-results.ts';

/** Well over a whole suite, and over its longest name. */
const MAX_FAILED_CASES = 50_000;
const MAX_NAME_LENGTH = 1024;

const OPENING = /^\s*(Testing \d+ (devices|backends)|Backend \d+\/\d+)/;
const TOTALS = /\d\/\d+ tests passed|Backend \S+: (OK|FAIL)/;

/** A failed row of `--output csv` or `sql`. */
const FAILED_ROW =
  /["']([^"'\s]{2,64})["'], ?["']([^"']{0,512})["'], ?["']test["'],.{0,20}["'](?:test|compare) failed/;

/** Follows the output of `test-backend-ops`: which cases failed, and whether it got to its end. */
export class TestOutputReader {
  readonly failedCases = new Set<string>();
  /** More cases failed than are kept. */
  overflowed = false;
  /** The last line of a run that has not printed its totals. */
  stoppedAt: string | null = null;
  #inFailingList = false;
  /** A case whose verdict was pushed to a later line by what the backend printed. */
  #awaitingVerdict: string | null = null;

  read(line: string): void {
    const listed = this.#inFailingList ? readListedFailure(line) : null;
    if (listed) this.#fail(listed);
    else this.#readResult(line);
  }

  #readResult(line: string): void {
    const result = readResult(line);
    const tidied = result?.verdict ? null : readTidiedFailure(line);
    if (tidied) this.#fail(tidied);
    if (!result?.name.includes('=')) {
      this.#readOther(line);
      return;
    }
    if (result.verdict === 'failed') this.#fail(result.name);
    this.#awaitingVerdict = result.verdict === null && !tidied ? result.name : null;
    this.#inFailingList = false;
    this.stoppedAt = line;
  }

  #readOther(line: string): void {
    if (OPENING.test(line)) {
      this.stoppedAt = /\bCPU\b/.test(line) ? null : line;
    } else if (line.includes(' failed')) {
      const [, op, params] = FAILED_ROW.exec(line) ?? [];
      if (op) this.#fail(`${op}(${params})`);
    }
    if (TOTALS.test(line) || CLOSING.test(line) || FAILING_LIST.test(line)) {
      this.#inFailingList = FAILING_LIST.test(line);
      this.#awaitingVerdict = null;
      this.stoppedAt = null;
    } else if (this.#awaitingVerdict && /\b(OK|FAIL)$/.test(line)) {
      if (line.endsWith('FAIL')) this.#fail(this.#awaitingVerdict);
      this.#awaitingVerdict = null;
    }
  }

  #fail(name: string): void {
    if (this.failedCases.has(name)) return;
    const fits = this.failedCases.size < MAX_FAILED_CASES && name.length <= MAX_NAME_LENGTH;
    if (fits) this.failedCases.add(detached(name));
    else this.overflowed = true;
  }
}
