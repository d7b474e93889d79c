import type { DiagnosisRule, LogSignature } from './rule.ts';
import { mergeMatches, type RuleMatch, rankRules, type SignatureMatches } from './rule-matches.ts';
import {
  isOtherProgramsCrash,
  KNOWN_PROGRAM,
  NAMED_GPU_ERROR,
  namesOtherProgram,
  OWN_FAILURE,
  REPORT_NAME,
  REPORT_REST,
  REPORT_START,
} from './rules/other-programs.ts';

/** How many lines may lie between a report's start and its name, and between that and its end. */
export const NAME_WITHIN = 4;
export const REST_WITHIN = 60;

/** Holds back log lines about other programs, until the whole log shows whether they matter. */
export class ProcessAttribution {
  #ours: SignatureMatches = new Map();
  readonly #deaths: SignatureMatches = new Map();
  #gpuErrors: SignatureMatches = new Map();
  /** The start of a report that has named no program yet. */
  #unnamed: SignatureMatches = new Map();
  #nameDueBy = 0;
  /** The last line that can belong to another program's report. */
  #restDueBy = 0;

  /** The set in which to record a line's signatures. */
  matchesFor(number: number, line: string, signatures: LogSignature[]): SignatureMatches {
    if (isOtherProgramsCrash(line)) return this.#deaths;
    if (signatures.includes(NAMED_GPU_ERROR))
      return this.#of(namesOtherProgram(NAMED_GPU_ERROR, line));
    const starts = signatures.includes(REPORT_START);
    if (starts) {
      this.#settle(false);
      this.#nameDueBy = number + NAME_WITHIN;
      this.#restDueBy = 0;
    }
    if (signatures.includes(REPORT_NAME)) {
      const isOtherProgram = namesOtherProgram(REPORT_NAME, line);
      this.#settle(isOtherProgram && number <= this.#nameDueBy);
      this.#restDueBy = isOtherProgram ? number + REST_WITHIN : 0;
      return this.#of(isOtherProgram);
    }
    if (starts) return this.#unnamed;
    return this.#of(signatures.includes(REPORT_REST) && number <= this.#restDueBy);
  }

  /** The rules that hold, with the root cause first. `ending` is what the log's end shows. */
  weigh(rules: DiagnosisRule[], ending: SignatureMatches): RuleMatch[] {
    const isKnown = this.#ours.has(KNOWN_PROGRAM);
    const deaths = isKnown ? [] : this.#deaths;
    const matches = new Map([...deaths, ...mergeMatches(this.#ours, this.#unnamed), ...ending]);
    const ranked = rankRules(rules, matches);
    const kinds = ranked.map(({ rule }) => rule.kind);
    // One program's hang can stall or reset the GPU under all the others.
    const mayBeVictim = kinds.includes('device-lost') || kinds[0] === 'incomplete';
    const areUnrelated = (isKnown || this.#ours.has(OWN_FAILURE)) && !mayBeVictim;
    return areUnrelated ? ranked : rankRules(rules, mergeMatches(matches, this.#gpuErrors));
  }

  /** Whether a line that is not another program's has matched. */
  shows(signature: LogSignature): boolean {
    return this.#ours.has(signature) || this.#unnamed.has(signature);
  }

  #of(isOtherProgram: boolean): SignatureMatches {
    return isOtherProgram ? this.#gpuErrors : this.#ours;
  }

  #settle(isOtherProgram: boolean): void {
    if (this.#unnamed.size === 0) return;
    if (isOtherProgram) this.#gpuErrors = mergeMatches(this.#gpuErrors, this.#unnamed);
    else this.#ours = mergeMatches(this.#ours, this.#unnamed);
    this.#unnamed = new Map();
  }
}
