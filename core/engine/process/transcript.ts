import stripAnsi from 'strip-ansi';
import { MAX_CASES } from '../../cases/packing.ts';
import {
  type Banner,
  CLOSING,
  COMPLAINT,
  FAILING_LIST,
  NAME_AT_START,
  type ResultLine,
  readBackend,
  readBanner,
  readDescription,
  readListedFailure,
  readResult,
  readTotals,
  type TestTotals,
  VERDICT_AT_END,
} from '../../ggml/test-output.ts';
import { MAX_VIOLATIONS, ruleOf, VALIDATION_ERROR } from '../../layer/validation.ts';
import { detached, MAX_LINE_LENGTH } from '../../line-splitter.ts';
import { grouped, size } from '../../text-format.ts';

/** ggml repeats a name up to 8 times. A program that goes on repeating one is making no progress. */
const MAX_REPEATS = 64;
const MAX_NAME_LENGTH = 1024;
const MAX_DEVICES = 64;
/** All the names must fit one chunk of evidence. */
const MAX_NAMES_LENGTH = 24 * 2 ** 20;

const LIMITS = {
  cases: `more than ${grouped(MAX_CASES)} cases`,
  repeats: `one name more than ${MAX_REPEATS} times`,
  name: `a name of more than ${grouped(MAX_NAME_LENGTH)} characters`,
  names: `more than ${size(MAX_NAMES_LENGTH)} of names`,
};

const MAX_UNREAD_LINES = 5;
const MAX_KEPT_LINE = 500;
/** Of a long backtrace, the first lines name the cause and the last ones the end. */
const KEPT_AT_EACH_END = 30;
/** Failures beyond this many keep only their own line. */
const MAX_DETAILED_FAILURES = 200;

export interface PrintedResult extends Pick<ResultLine, 'name' | 'verdict'> {
  /** For a failure, what was printed since the result before it, after any stray complaints. */
  lines: string[];
}

/** All that matters in one process's output, in bounded memory. */
export class Transcript {
  readonly results: PrintedResult[] = [];
  /** The `Failing tests:` list, which alone names a case whose tensors could not be allocated. */
  readonly failing = new Set<string>();
  readonly allocationLines: string[] = [];
  readonly banners = new Map<number, Banner>();
  /** The first device that the program tested. Results for any later one are ignored. */
  backend: string | null = null;
  description: string | null = null;
  closed = false;
  declaredSuccess = false;
  /** Every device that the program went through, tested or not. */
  readonly backends = new Set<string>();
  /** Some line was in `test-backend-ops`' own words. */
  recognised = false;
  /** A case was computed, rather than only named. */
  computed = false;
  /** The validation layer's first error since the last result, where such errors count. */
  violation: string | null = null;
  /** Its errors from before any case, by the rule that they break. */
  readonly startViolations = new Map<string, string>();
  /** The program's own count of its cases. */
  totals: TestTotals | null = null;
  /** The verdicts that were read, as the program gave them, and the entries of its failing list. */
  readonly counts = { passed: 0, failed: 0, unsupported: 0, listedFailures: 0 };
  /** The first lines that seem to tell of a case, and are not among the results. */
  readonly unreadLines: string[] = [];
  /** One of all such lines tells of a failure. */
  hasUnreadFailure = false;
  /** Why the harness gave up, in its own words, where it took the program's place. */
  problem: string | null = null;
  /** The first limit that made it drop a result, such as `more than 200,000 cases`. */
  exceededLimit: string | null = null;

  readonly #isListed: (name: string) => boolean;
  readonly #validates: boolean;
  readonly #repeats = new Map<string, number>();
  #namesLength = 0;
  #failures = 0;
  #section: string | null = null;
  #inFailingList = false;
  #recent: string[] = [];
  /** Under `-j` another worker's result can come between a case's complaint and its own line. */
  readonly #strays: string[] = [];

  constructor(isListed: (name: string) => boolean = () => true, validates = false) {
    this.#validates = validates;
    this.#isListed = isListed;
  }

  /** The harness never reached the device, so there is nothing to wait for. */
  get isRefused(): boolean {
    return this.problem !== null && this.description === null;
  }

  /** The lines since the last result. */
  get tail(): string[] {
    return this.#recent;
  }

  /** ggml's banner for a device such as `Vulkan1`, by default the first. */
  bannerOf(backend: string | null): Banner | undefined {
    return this.banners.get(Number(/^Vulkan(\d+)$/.exec(backend ?? 'Vulkan0')?.[1]));
  }

  /** Returns whether the line is progress. */
  push(rawLine: string, stream: 'stdout' | 'stderr'): boolean {
    const line = stripAnsi(rawLine);
    if (this.#validates && VALIDATION_ERROR.test(line)) {
      this.#noteViolation(detached(line.slice(0, MAX_KEPT_LINE)));
      return false;
    }
    const result = stream === 'stdout' ? readResult(line) : null;
    if (result && this.#accept(result)) return true;
    if (this.#readFrame(line)) return false;
    this.#remember(line);
    if (stream === 'stdout') this.#noteIfUnread(line);
    return false;
  }

  /** What the job's log gets for the line that was last pushed. */
  forLog(line: string): string | null {
    return line;
  }

  #noteIfUnread(line: string): void {
    if (VERDICT_AT_END.test(line)) this.#noteUnread(line, /FAIL\s*$/.test(line));
    else if (line.length >= MAX_LINE_LENGTH && NAME_AT_START.test(line)) {
      this.exceededLimit ??= LIMITS.name;
      this.#noteUnread(line, false);
    }
  }

  #noteUnread(line: string, isFailure: boolean): void {
    if (this.#onLaterDevice()) return;
    this.hasUnreadFailure ||= isFailure;
    if (this.unreadLines.length >= MAX_UNREAD_LINES) return;
    this.unreadLines.push(detached(line.slice(0, MAX_KEPT_LINE)));
  }

  /** The program describes its device once it has opened it, and before its first case. */
  #noteViolation(line: string): void {
    if (this.description !== null) this.violation ??= line;
    else if (this.startViolations.size < MAX_VIOLATIONS)
      this.startViolations.set(ruleOf(line), line);
  }

  #accept({ name, verdict: printed, remarks }: ResultLine): boolean {
    const verdict = printed === 'passed' && this.violation ? 'failed' : printed;
    const repeats = this.#repeats.get(name) ?? 0;
    if (this.#onLaterDevice() || !this.#admits(name, repeats)) return false;
    if (printed !== null && printed !== 'supported') this.counts[printed] += 1;
    const kept = detached(name);
    this.#repeats.set(kept, repeats + 1);
    this.#namesLength += name.length;
    this.recognised = true;
    this.computed ||= verdict === 'passed' || verdict === 'failed';

    this.#remember(remarks);
    if (verdict === 'passed' || verdict === 'unsupported') this.#noteStray(remarks);
    this.results.push({ name: kept, verdict, lines: verdict === 'failed' ? this.#detail() : [] });
    // A name without a verdict is the last thing that the program flushed, and stderr runs ahead.
    if (verdict !== null) this.#recent = [];
    if (verdict === 'failed') this.violation = null;
    return true;
  }

  #noteStray(remarks: string): void {
    if (this.#strays.length >= KEPT_AT_EACH_END || !COMPLAINT.test(remarks)) return;
    this.#strays.push(detached(remarks.slice(0, MAX_KEPT_LINE)));
  }

  #detail(): string[] {
    this.#failures += 1;
    const lines = [...this.#strays.splice(0), ...this.#recent]
      .slice(this.#failures <= MAX_DETAILED_FAILURES ? 0 : -1)
      .map(detached);
    return this.violation ? [this.violation, ...lines] : lines;
  }

  #admits(name: string, repeats = 0): boolean {
    if (!this.#isListed(name)) return false;
    const limit = this.#limitOn(name, repeats);
    this.exceededLimit ??= limit;
    return limit === null;
  }

  #limitOn(name: string, repeats: number): string | null {
    if (repeats >= MAX_REPEATS) return LIMITS.repeats;
    if (name.length > MAX_NAME_LENGTH) return LIMITS.name;
    if (this.#namesLength >= MAX_NAMES_LENGTH) return LIMITS.names;
    return this.results.length >= MAX_CASES ? LIMITS.cases : null;
  }

  #onLaterDevice(): boolean {
    this.backend ??= this.#section;
    return this.#section !== this.backend;
  }

  /** Reads the lines around the results, and returns whether this was one. */
  #readFrame(line: string): boolean {
    const listed = this.#inFailingList ? readListedFailure(line) : null;
    const backend = readBackend(line);
    const description = readDescription(line);
    const banner = readBanner(line);
    const totals = readTotals(line);
    if (listed) this.#addFailing(listed);
    else if (backend) this.#enter(detached(backend));
    else if (description) this.#describe(description);
    else if (banner && banner.index < MAX_DEVICES)
      this.banners.set(banner.index, structuredClone(banner));
    else if (totals) this.#noteTotals(totals);
    else if (FAILING_LIST.test(line)) this.#inFailingList = true;
    else if (CLOSING.test(line)) this.#close(line);
    else return FRAME.test(line);
    this.recognised = true;
    return true;
  }

  #enter(backend: string): void {
    this.#section = backend;
    if (this.backends.size < MAX_DEVICES) this.backends.add(backend);
  }

  #close(line: string): void {
    const [, passed, total] = CLOSING.exec(line) ?? [];
    this.closed = true;
    this.declaredSuccess = passed === total;
  }

  #describe(description: string): void {
    if (!this.#onLaterDevice()) this.description = detached(description);
  }

  #addFailing(name: string): void {
    if (this.#onLaterDevice()) return;
    if (!this.#admits(name)) {
      this.#noteUnread(name, true);
      return;
    }
    this.counts.listedFailures += 1;
    if (this.failing.has(name)) return;
    this.#namesLength += name.length;
    this.failing.add(detached(name));
  }

  #noteTotals(totals: TestTotals): void {
    if (!this.#onLaterDevice()) this.totals = totals;
  }

  #remember(line: string): void {
    if (line.trim() === '') return;
    if (this.#recent.length >= 2 * KEPT_AT_EACH_END) this.#recent.splice(KEPT_AT_EACH_END, 1);
    this.#recent.push(line.slice(0, MAX_KEPT_LINE));
    if (this.allocationLines.length === 0 && /failed to allocate (weight )?tensors/.test(line)) {
      this.allocationLines.push(...this.#recent);
    }
  }
}

/** Routine lines that say nothing about a failure. */
const FRAME =
  /Testing \d+ devices|Device memory: \d|Backend \S+: (OK|FAIL)|^\s*(OK|FAIL|Skipping.*)\s*$|Found \d+ Vulkan devices|Device type is CPU/;
