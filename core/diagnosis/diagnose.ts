import { Blame } from './blame.ts';
import { cleanLine } from './clean-line.ts';
import { DeviceList } from './device-list.ts';
import type { Finding, Kind } from './finding.ts';
import type { Rule, Sign } from './rule.ts';
import { BYSTANDER_SIGNS } from './rules/bystanders.ts';
import { isHarmless } from './rules/harmless.ts';
import { STOPPED_TESTS, UNFINISHED_STEP } from './rules/incomplete.ts';
import { RULES } from './rules/rules.ts';
import { THREAD_SIGNS } from './rules/threads.ts';
import { addQuote, quoteProofs, type Sighting, type Sightings } from './sightings.ts';
import { SignIndex } from './sign-index.ts';
import { withEnglishSignal } from './signal-words.ts';
import { withoutSpeech } from './speech.ts';
import { TestRun } from './test-run.ts';
import { Threads } from './threads.ts';

export interface Diagnosis extends Finding {
  /** The other kinds that the log plainly shows. */
  also: Kind[];
  device: string | null;
  failedCases: string[];
  /** More cases failed than `failedCases` holds. */
  failedCasesTruncated: boolean;
}

const CONDITIONS = RULES.flatMap((rule) => [rule.needs, rule.unless, rule.unlessAfter]);
const INDEX = new SignIndex(
  new Set([
    ...RULES,
    ...BYSTANDER_SIGNS,
    ...THREAD_SIGNS,
    ...CONDITIONS.filter((sign) => sign !== undefined),
  ]),
);

/** What a paste or an interruption leaves after a program's last words. */
const TRAILER = /^\s*(```|\^C|<\/\w+>|\.{1,9}$)/;

/** Diagnoses a log of any length, a line at a time, in bounded memory. */
export class LogReader {
  readonly #blame = new Blame();
  readonly #devices = new DeviceList();
  readonly #tests = new TestRun();
  readonly #threads = new Threads();
  #number = 0;
  /** The backend's last line. Other programs and threads may write between two of its own. */
  #previous = '';
  #lastWords = { number: 0, text: '' };
  /** The message that the coming lines belong to. */
  #message: { sighting: Sighting; endsAt: number } | null = null;

  push(line: string): void {
    // A progress bar's carriage returns put many lines in one.
    if (line.includes('\r')) for (const part of line.split('\r')) this.#read(cleanLine(part));
    else this.#read(cleanLine(line));
  }

  diagnosis(): Diagnosis {
    const proofs = this.#blame.weigh(RULES, this.#ending());
    const root = proofs[0]?.rule;
    const others = proofs.map(({ rule }) => rule.kind).filter((kind) => kind !== root?.kind);
    return {
      kind: root?.kind ?? 'none',
      summary: root?.summary ?? 'The log shows no failure that vklab knows.',
      also: [...new Set(others)],
      device: this.#devices.choose(proofs.map(({ backend }) => backend)),
      failedCases: [...this.#tests.failedCases],
      failedCasesTruncated: this.#tests.overflowed,
      lines: quoteProofs(proofs),
      advice: [...(root?.advice ?? [])],
    };
  }

  #read(line: string): void {
    if (line === '') return;
    this.#number += 1;
    this.#devices.read(line);
    this.#tests.read(line);
    if (this.#message && this.#number <= this.#message.endsAt) {
      addQuote(this.#message.sighting, this.#number, line);
    }
    const signs = signsIn(line);
    if (signs.length > 0 && !isHarmless(line, this.#previous)) {
      const sightings = this.#blame.sightingsFor(this.#number, line, signs);
      for (const sign of this.#threads.sift(line, signs)) this.#record(sightings, sign, line);
    }
    if (line.includes('ggml_vulkan: ')) this.#previous = line;
    if (!TRAILER.test(line)) this.#lastWords = { number: this.#number, text: line };
  }

  #record(sightings: Sightings, sign: Sign & Partial<Rule>, line: string): void {
    const sighting = sightings.get(sign) ?? { line: this.#number, backend: null, quotes: [] };
    sightings.set(sign, sighting);
    sighting.backend ??= this.#devices.backendOf(line);
    addQuote(sighting, this.#number, line);
    if (sign.context) this.#message = { sighting, endsAt: this.#number + sign.context };
  }

  /** What only the log's end can show: whether it stopped midway. */
  #ending(): Sightings {
    const sightings: Sightings = new Map();
    const stopAt = (rule: Rule, text: string): void => {
      const sighting = { line: this.#number, backend: this.#devices.backendOf(text), quotes: [] };
      addQuote(sighting, this.#lastWords.number, text);
      sightings.set(rule, sighting);
    };
    const { text } = this.#lastWords;
    if (this.#tests.stoppedAt !== null) stopAt(STOPPED_TESTS, this.#tests.stoppedAt);
    else if (UNFINISHED_STEP.lastLine.some((step) => step.test(withoutSpeech(text))))
      stopAt(UNFINISHED_STEP, text);
    return sightings;
  }
}

export function signsIn(line: string): Sign[] {
  const english = withEnglishSignal(line);
  const signs = INDEX.match(english);
  if (signs.length === 0) return signs;
  const unspoken = withoutSpeech(english);
  if (unspoken === english) return signs;
  const outsideSpeech = INDEX.match(unspoken);
  return signs.filter((sign) => sign.inSpeech || outsideSpeech.includes(sign));
}

export function diagnoseLines(lines: Iterable<string>): Diagnosis {
  const reader = new LogReader();
  for (const line of lines) reader.push(line);
  return reader.diagnosis();
}
