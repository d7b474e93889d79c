import { sum } from 'simple-statistics';
import { opOf } from '../../../cases/case.ts';
import { groupBy } from '../../../group-by.ts';
import { nameOfPipeline } from '../../../harness/trace-diff.ts';
import type { CaseTrace, TracedPipeline } from '../../../harness/traces.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { FuzzReachEvidence } from '../evidence.ts';
import type { FuzzSession } from './session.ts';
import type { ListedSurvey } from './survey.ts';

/** How much more a graph is worth if its pipeline is new, or has no listed case. */
const WEIGHTS = { touched: 2, unlisted: 2 };

/** Compiling a pipeline costs as much as many graphs, so those that share theirs run together. */
const GRAPHS_PER_TURN = 12;

/** Lavapipe compiles this many words of SPIR-V in a moment, and can take a minute for ten times as many. */
const QUICK_SHADER_WORDS = 2000;

const MAX_NAMES = 200;

/** Knows which pipelines exist and which have run, and so which graphs are worth most. */
export class Steering {
  readonly #known: ListedSurvey['pipelines'];
  readonly #listed: Set<string>;
  readonly #hasBase: boolean;
  readonly #isSoftware: boolean;
  /** How many graphs have run on each pipeline. */
  readonly #runs = new Map<string, number>();

  constructor({ pipelines }: ListedSurvey, { host, isSoftware }: FuzzSession) {
    this.#known = pipelines;
    this.#listed = new Set(pipelines.head.keys());
    this.#hasBase = host.base !== undefined;
    this.#isSoftware = isSoftware;
  }

  noteTraced(side: SideName, traces: Iterable<CaseTrace>): void {
    for (const { pipelines } of traces)
      for (const it of pipelines) this.#known[side].set(it.key, it);
  }

  noteRun({ pipelines }: CaseTrace): void {
    for (const { key } of pipelines) this.#runs.set(key, (this.#runs.get(key) ?? 0) + 1);
  }

  /** The best first. Ops take turns, so that one with hundreds of pipelines leaves the others time. */
  inOrder(graphs: Map<string, CaseTrace>): string[] {
    const groups = groupBy(graphs, ([name, { pipelines }]) =>
      [opOf(name), ...pipelines.map(({ key }) => key)].join(),
    );
    const turns = [...groups.values()].flatMap((group) => {
      const [[first, trace]] = group;
      return Array.from({ length: Math.ceil(group.length / GRAPHS_PER_TURN) }, (_, turn) => ({
        op: opOf(first),
        worth: this.#worthOf(trace, turn * GRAPHS_PER_TURN),
        graphs: group.slice(turn * GRAPHS_PER_TURN, (turn + 1) * GRAPHS_PER_TURN),
      }));
    });
    const byWorth = (a: { worth: number }, b: { worth: number }): number => b.worth - a.worth;
    return [...groupBy(turns.sort(byWorth), ({ op }) => op).values()]
      .flatMap((ofOp) => ofOp.map((turn, place) => ({ ...turn, worth: turn.worth / (place + 1) })))
      .sort(byWorth)
      .flatMap((turn) => turn.graphs.map(([name]) => name));
  }

  /** `wantsAll` pipelines that are known, or else only those that the change touched. */
  reach(wantsAll: boolean): Omit<FuzzReachEvidence, 'untracedShaders'> {
    const isUnreached = ({ key }: TracedPipeline): boolean => !this.#runs.has(key);
    const touched = this.pipelines.filter(({ key }) => this.#isTouched(key));
    const wanted = wantsAll ? this.pipelines : touched;
    const unreached = wanted.filter(isUnreached);
    return {
      type: 'fuzz-reach',
      reached: this.#runs.size,
      unlisted: [...this.#runs.keys()].filter((key) => !this.#listed.has(key)).length,
      wanted: wanted.length,
      unreached: unreached.length,
      unreachedNames: [...new Set(unreached.map(nameOfPipeline))].sort().slice(0, MAX_NAMES),
      changed: { all: touched.length, unreached: touched.filter(isUnreached).length },
    };
  }

  /** All of head's that any trace has shown. */
  get pipelines(): TracedPipeline[] {
    return [...this.#known.head.values()];
  }

  #isTouched(key: string): boolean {
    return this.#hasBase && !this.#known.base.has(key);
  }

  #worthOf({ pipelines }: CaseTrace, ahead: number): number {
    // A graph with no pipeline is a copy, or one that the backend aborts on.
    const keys = pipelines.length > 0 ? pipelines.map(({ key }) => key) : [''];
    const worths = keys.map((key) => {
      const weight =
        (this.#isTouched(key) ? WEIGHTS.touched : 1) *
        (this.#listed.has(key) ? 1 : WEIGHTS.unlisted);
      return weight / (1 + ((this.#runs.get(key) ?? 0) + ahead) / GRAPHS_PER_TURN);
    });
    const unbuilt = this.#isSoftware ? pipelines.filter(({ key }) => !this.#runs.has(key)) : [];
    const cost = Math.max(sum(unbuilt.map(({ words }) => words)) / QUICK_SHADER_WORDS, 1);
    return sum(worths) / keys.length / cost;
  }
}
