import { findCounterparts } from '../../cases/counterparts.ts';
import type { EndEvidence, ProgramEvidence } from '../../engine/evidence.ts';
import { graverEnd } from '../../engine/slicing.ts';
import type { SideName } from '../../protocol/job.ts';
import type { TimingProblem } from '../../protocol/timing.ts';
import { UNKNOWN_NOISE } from '../../statistics/noise.ts';
import type { Direction } from '../../statistics/screening.ts';
import { shareOfError } from '../../statistics/sequential-test.ts';
import { chooseCases, entriesLacking, type PerfCaseChoice } from './case-choice.ts';
import { familyOf } from './case-families.ts';
import type {
  ModelOpsEvidence,
  ProfileEvidence,
  SensorsEvidence,
  TestsEvidence,
  TimingEvidence,
} from './evidence.ts';
import { type ModelRow, modelRows } from './models.ts';
import type { TimingPolicy } from './policy.ts';
import { disturbanceOf } from './quiet-gpu.ts';
import { PairSeries } from './timing-pairs.ts';

/** An op's case, under each side's name for it. */
export interface OpCase {
  kind: 'op';
  /** Which of the program's two lists it is in, if it is not a graph that vklab describes. */
  list: 'perf' | 'test' | 'graph';
  name: string;
  names: Record<SideName, string>;
}

/** What must pass before a case is called faster. No test of the program's has a graph's shape. */
export function testedFamilyOf({ list, name }: OpCase): string {
  return list === 'graph' ? name : familyOf(name);
}

export type TimingSubject = OpCase | ModelRow;

/** What there is to time, and what can't be. */
export interface SubjectList extends Omit<PerfCaseChoice, 'chosen'> {
  subjects: TimingSubject[];
  oneSided: { name: string; side: SideName }[];
}

/** The sum of a timing job's evidence. The plan steers by one, and the judge makes its own. */
export class TimingLedger {
  readonly programs: Partial<Record<SideName, ProgramEvidence>> = {};
  readonly listings: Record<SideName, string[]> = { base: [], head: [] };
  readonly series = new Map<string, PairSeries>();
  readonly sensors: SensorsEvidence[] = [];
  readonly tests = new Map<string, TestsEvidence['outcome']>();
  readonly profiles: ProfileEvidence[] = [];
  /** By the model's source. */
  readonly missingModels = new Map<string, TimingProblem>();
  /** How many subjects have gone on to be confirmed. */
  readonly claims: Record<Direction, number> = { slower: 0, faster: 0 };
  /** The cases whose traces differ between the sides. Null where nothing was traced. */
  changed: Set<string> | null = null;
  /** By head's name. */
  testCases = new Map<string, OpCase['names']>();
  shapes: string[] = [];
  /** By the model's row. */
  readonly modelOps = new Map<string, ModelOpsEvidence>();
  harnessProblem: string | null = null;
  end: EndEvidence | null = null;
  readonly #policy: TimingPolicy;
  readonly #sinceSensors = new Set<PairSeries>();
  #disturbed = false;

  constructor(policy: TimingPolicy) {
    this.#policy = policy;
  }

  add(item: TimingEvidence): void {
    if (item.type === 'program') this.programs[item.side] = item;
    else if (item.type === 'listing') this.listings[item.side] = [...new Set(item.cases)];
    else if (item.type === 'tests') this.tests.set(item.family, item.outcome);
    else if (item.type === 'profile') this.profiles.push(item);
    else if (item.type === 'no-model') this.missingModels.set(item.source, item.trouble);
    else if (item.type === 'sensors') this.#addSensors(item);
    else if (item.type === 'end') this.#endSlice(item);
    else if (item.type === 'no-harness') this.harnessProblem = item.problem;
    else if (item.type === 'model-ops') this.modelOps.set(item.row, item);
    else if (item.type === 'traced') {
      this.shapes = item.shapes;
      this.changed = new Set(item.changed);
      this.testCases = new Map(item.testCases.map((names) => [names.head, names]));
    } else if (item.type === 'pair') {
      const series = this.seriesOf(item.subject);
      const alpha = this.#policy.alpha / this.#policy.slices;
      series.add(item, (direction) => shareOfError(alpha, ++this.claims[direction]));
      series.disturbed ||= this.#disturbed;
      this.#sinceSensors.add(series);
    }
  }

  seriesOf(name: string): PairSeries {
    const series =
      this.series.get(name) ?? new PairSeries(this.#policy.noise[name] ?? UNKNOWN_NOISE);
    this.series.set(name, series);
    return series;
  }

  /** What there is to time. Models and shapes come first, since each was asked for by name. */
  subjectList(): SubjectList {
    const { head, base } = this.listings;
    const counterparts = findCounterparts(head, base);
    const kept = new Set(counterparts.values());
    const removed = new Set(base.filter((name) => !kept.has(name)));
    const { ops, models, modelOps, matrix, cases } = this.#policy;
    const names = ops ? [...head, ...removed, ...this.testCases.keys()] : [];
    const { chosen, ...choice } = chooseCases(names, this.changed, this.#policy);
    const rows = modelRows(models, matrix).filter(
      ({ name, source }) =>
        (cases?.includes(name) ?? true) && (!modelOps || this.missingModels.has(source)),
    );
    const graphs = this.shapes.map(
      (name): OpCase => ({ kind: 'op', list: 'graph', name, names: { base: name, head: name } }),
    );
    const subjects: TimingSubject[] = [...rows, ...graphs];
    const oneSided: SubjectList['oneSided'] = [];
    for (const name of chosen) {
      const ofTest = this.testCases.get(name);
      if (ofTest) {
        subjects.push({ kind: 'op', list: 'test', name, names: ofTest });
        continue;
      }
      const side = removed.has(name) ? 'base' : 'head';
      // A listing that was cut short does not show that a side lacks the case.
      const mayHaveIt = this.programs[side === 'base' ? 'head' : 'base']?.partialListing;
      const onBase = counterparts.get(name) ?? (mayHaveIt ? name : null);
      if (onBase === null) oneSided.push({ name, side });
      else subjects.push({ kind: 'op', list: 'perf', name, names: { head: name, base: onBase } });
    }
    return { ...choice, subjects, oneSided };
  }

  /** The entries of `-o` that name no case that can be timed. */
  unmatchedOps(): string[] {
    const { head, base } = this.listings;
    return entriesLacking(
      [...head, ...base, ...this.testCases.keys(), ...this.shapes],
      this.#policy,
    );
  }

  /** The evidence of another slice may follow, which has its own share of the error and its own GPU. */
  #endSlice(end: EndEvidence): void {
    this.end = graverEnd(this.end, end);
    Object.assign(this.claims, { slower: 0, faster: 0 });
    this.#sinceSensors.clear();
    this.#disturbed = false;
  }

  /** Nobody knows when a disturbance began or ended, so it spoils the pairs on both sides of it. */
  #addSensors(item: SensorsEvidence): void {
    this.sensors.push(item);
    this.#disturbed = disturbanceOf(item.reading) !== null;
    for (const series of this.#sinceSensors) series.disturbed ||= this.#disturbed;
    this.#sinceSensors.clear();
  }
}
