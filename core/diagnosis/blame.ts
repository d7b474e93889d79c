import type { Rule, Sign } from './rule.ts';
import {
  isBystanderDeath,
  KNOWN_PROGRAM,
  NAMED_GPU_ERROR,
  namesBystander,
  OWN_FAILURE,
  REPORT_NAME,
  REPORT_REST,
  REPORT_START,
} from './rules/bystanders.ts';
import { merge, type Proof, type Sightings, weigh } from './sightings.ts';

/** How many lines may lie between a report's start and its name, and between that and its end. */
export const NAME_WITHIN = 4;
export const REST_WITHIN = 60;

/** Keeps what a system's log says of other programs apart, until the end shows if it counts. */
export class Blame {
  #ours: Sightings = new Map();
  readonly #deaths: Sightings = new Map();
  #gpuErrors: Sightings = new Map();
  /** The start of a report that has named no program yet. */
  #unnamed: Sightings = new Map();
  #nameDueBy = 0;
  /** The last line that can belong to another program's report. */
  #restDueBy = 0;

  /** Where the signs of a line belong. */
  sightingsFor(number: number, line: string, signs: Sign[]): Sightings {
    if (isBystanderDeath(line)) return this.#deaths;
    if (signs.includes(NAMED_GPU_ERROR)) return this.#of(namesBystander(NAMED_GPU_ERROR, line));
    const starts = signs.includes(REPORT_START);
    if (starts) {
      this.#settle(false);
      this.#nameDueBy = number + NAME_WITHIN;
      this.#restDueBy = 0;
    }
    if (signs.includes(REPORT_NAME)) {
      const isBystander = namesBystander(REPORT_NAME, line);
      this.#settle(isBystander && number <= this.#nameDueBy);
      this.#restDueBy = isBystander ? number + REST_WITHIN : 0;
      return this.#of(isBystander);
    }
    if (starts) return this.#unnamed;
    return this.#of(signs.includes(REPORT_REST) && number <= this.#restDueBy);
  }

  /** The rules that hold, with the root cause first. `ending` is what the log's end shows. */
  weigh(rules: Rule[], ending: Sightings): Proof[] {
    const isKnown = this.#ours.has(KNOWN_PROGRAM);
    const deaths = isKnown ? [] : this.#deaths;
    const sightings = new Map([...deaths, ...merge(this.#ours, this.#unnamed), ...ending]);
    const proofs = weigh(rules, sightings);
    const kinds = proofs.map(({ rule }) => rule.kind);
    // One program's hang can stall or reset the GPU under all the others.
    const mayBeVictim = kinds.includes('device-lost') || kinds[0] === 'incomplete';
    const areBystanders = (isKnown || this.#ours.has(OWN_FAILURE)) && !mayBeVictim;
    return areBystanders ? proofs : weigh(rules, merge(sightings, this.#gpuErrors));
  }

  #of(isBystander: boolean): Sightings {
    return isBystander ? this.#gpuErrors : this.#ours;
  }

  #settle(isBystander: boolean): void {
    if (this.#unnamed.size === 0) return;
    if (isBystander) this.#gpuErrors = merge(this.#gpuErrors, this.#unnamed);
    else this.#ours = merge(this.#ours, this.#unnamed);
    this.#unnamed = new Map();
  }
}
