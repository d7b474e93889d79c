import { isPlainResult, VERDICT_AT_END } from '../ggml/test-output.ts';
import { cleanLine, withoutModelText } from './clean-line.ts';
import { DeviceList } from './device-list.ts';
import type { FailureKind, Finding } from './finding.ts';
import { withEnglishSignal } from './localised-signal-messages.ts';
import { ProcessAttribution } from './process-attribution.ts';
import { type DiagnosisRule, type LogSignature, stepsOf } from './rule.ts';
import {
  addQuote,
  quoteMatches,
  type SignatureMatch,
  type SignatureMatches,
} from './rule-matches.ts';
import { NOTHING_FOUND_ADVICE } from './rules/advice.ts';
import { garbledOutputIn } from './rules/garbled-output.ts';
import { isHarmless } from './rules/harmless.ts';
import { STOPPED_TESTS, UNFINISHED_STEP } from './rules/incomplete.ts';
import { ATTRIBUTION_SIGNATURES } from './rules/other-programs.ts';
import { RULES } from './rules/rules.ts';
import { THREAD_SIGNATURES } from './rules/threads.ts';
import { SignatureIndex } from './signature-index.ts';
import { TestOutputReader } from './test-output.ts';
import { ThreadStacks } from './thread-stacks.ts';

export interface Diagnosis extends Finding {
  /** The other kinds that the log plainly shows. */
  also: FailureKind[];
  device: string | null;
  failedCases: string[];
  /** More cases failed than `failedCases` holds. */
  failedCasesTruncated: boolean;
}

const CONDITIONS = RULES.flatMap((rule) => [
  rule.needs,
  rule.unless,
  rule.unlessAfter,
  ...stepsOf(rule).flatMap((step) => [step.needs, step.unless]),
]);
const INDEX = new SignatureIndex(
  new Set([
    ...RULES,
    ...ATTRIBUTION_SIGNATURES,
    ...THREAD_SIGNATURES,
    ...CONDITIONS.filter((signature) => signature !== undefined),
  ]),
);

/** Lines that a paste or a Ctrl-C adds after a program's last output. */
const TRAILER = /^\s*(```|\^C|<\/\w+>|\.{1,9}$)/;

/** Diagnoses a log of any length, a line at a time, in bounded memory. */
export class LogReader {
  readonly #blame = new ProcessAttribution();
  readonly #devices = new DeviceList();
  readonly #tests = new TestOutputReader();
  readonly #threads = new ThreadStacks();
  #number = 0;
  /** The backend's last line. Other programs and threads may write between two of its own. */
  #previous = '';
  #lastWords = { number: 0, text: '' };
  /** The message that the coming lines belong to. */
  #message: { match: SignatureMatch; endsAt: number } | null = null;

  push(line: string): void {
    // A progress bar's carriage returns put many lines in one.
    if (line.includes('\r')) for (const part of line.split('\r')) this.#read(cleanLine(part));
    else this.#read(cleanLine(line));
  }

  diagnosis(): Diagnosis {
    const ranked = this.#blame.weigh(RULES, this.#ending());
    const root = ranked[0]?.rule;
    const others = ranked.map(({ rule }) => rule.kind).filter((kind) => kind !== root?.kind);
    return {
      kind: root?.kind ?? 'none',
      summary: root?.summary ?? 'The log shows no failure that vklab knows.',
      also: [...new Set(others)],
      device: this.#devices.choose(ranked.map(({ backend }) => backend)),
      failedCases: [...this.#tests.failedCases],
      failedCasesTruncated: this.#tests.overflowed,
      lines: quoteMatches(ranked),
      advice: root ? this.#adviceFor(root) : [...NOTHING_FOUND_ADVICE],
    };
  }

  #adviceFor(rule: DiagnosisRule): string[] {
    return stepsOf(rule)
      .filter(({ needs }) => !needs || this.#blame.shows(needs))
      .filter(({ unless }) => !unless || !this.#blame.shows(unless))
      .map(({ step }) => step);
  }

  #read(line: string): void {
    if (line === '') return;
    this.#number += 1;
    this.#devices.read(line);
    this.#tests.read(line);
    if (this.#message && this.#number <= this.#message.endsAt) {
      addQuote(this.#message.match, this.#number, line);
    }
    const signatures = isPlainResult(line) ? [] : signaturesIn(line, this.#lastWords.text);
    if (signatures.length > 0 && !isHarmless(line, this.#previous)) {
      const matches = this.#blame.matchesFor(this.#number, line, signatures);
      for (const signature of this.#threads.sift(line, signatures))
        this.#record(matches, signature, line);
    }
    if (line.includes('ggml_vulkan: ')) this.#previous = line;
    if (!TRAILER.test(line)) this.#lastWords = { number: this.#number, text: line };
  }

  #record(
    matches: SignatureMatches,
    signature: LogSignature & Partial<DiagnosisRule>,
    line: string,
  ): void {
    const match = matches.get(signature) ?? { line: this.#number, backend: null, quotes: [] };
    matches.set(signature, match);
    match.backend ??= this.#devices.backendOf(line);
    addQuote(match, this.#number, line);
    if (signature.context) this.#message = { match, endsAt: this.#number + signature.context };
  }

  /** What only the log's end can show: whether it stopped midway. */
  #ending(): SignatureMatches {
    const matches: SignatureMatches = new Map();
    const stopAt = (rule: DiagnosisRule, text: string): void => {
      const match = { line: this.#number, backend: this.#devices.backendOf(text), quotes: [] };
      addQuote(match, this.#lastWords.number, text);
      matches.set(rule, match);
    };
    const { text } = this.#lastWords;
    if (this.#tests.stoppedAt !== null) stopAt(STOPPED_TESTS, this.#tests.stoppedAt);
    else if (UNFINISHED_STEP.lastLine.some((step) => step.test(withoutModelText(text))))
      stopAt(UNFINISHED_STEP, text);
    return matches;
  }
}

export function signaturesIn(line: string, previous: string): LogSignature[] {
  const signatures = signaturesOutsideModelText(line);
  const garbled = VERDICT_AT_END.test(line) ? null : garbledOutputIn(line, previous);
  return garbled ? [...signatures, garbled] : signatures;
}

function signaturesOutsideModelText(line: string): LogSignature[] {
  const english = withEnglishSignal(line);
  const signatures = INDEX.match(english);
  if (signatures.length === 0) return signatures;
  const stripped = withoutModelText(english);
  if (stripped === english) return signatures;
  const outsideModelText = INDEX.match(stripped);
  return signatures.filter((signature) => outsideModelText.includes(signature));
}

export function diagnoseLines(lines: Iterable<string>): Diagnosis {
  const reader = new LogReader();
  for (const line of lines) reader.push(line);
  return reader.diagnosis();
}
