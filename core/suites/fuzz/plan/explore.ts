import { opOf } from '../../../cases/case.ts';
import type { Steps } from '../../../engine/steps.ts';
import { drawCase, GPU_LIMITS, SOFTWARE_LIMITS, varyCase } from '../../../graphs/cases.ts';
import type { GraphOutcome } from '../../../graphs/run-graphs.ts';
import type { CaseTrace } from '../../../harness/traces.ts';
import { type DeviceSetting, splitCase, withSetting } from '../device-settings.ts';
import { failuresAmong, simplestOfEach } from '../failures.ts';
import { scheduleOf } from './schedule.ts';
import type { FuzzSession } from './session.ts';
import type { Steering } from './steering.ts';
import { traceSides } from './tracing.ts';
import type { Triage } from './triage.ts';

/** Where graphs come from. */
export interface GraphSources {
  /** The selected ops that have a generator. */
  ops: string[];
  /** Those of them whose listed cases the change affects. */
  affectedOps: string[];
  /** Graphs to vary, for the ops that have none. */
  nodes: string[];
  /** Tried before any other, where the change affects them. */
  corpus: string[];
  isSkipped(name: string): boolean;
}

/** Every setting gets a turn within this long. */
const CYCLE_SECONDS = 90;

/** Where old bugs are shrunk, that must fit into the budget too. */
const SHRINKING_SHARE = 0.7;

/** Where other graphs run too, this much of a round is for those that the change affects. */
const AFFECTED_SHARE = 0.6;

/**
 * Lavapipe can take the whole budget to compile one shader. An affected op that has then run fewer
 * `graphs` than this under a setting gets more time, unless one of its own took `slowSeconds`.
 */
const OVERTIME = { graphs: 24, slowSeconds: 8, budgets: 2, mostSeconds: 60 };

const MAX_EXAMPLES = 32;

/** The graphs of each op that are traced to learn whether the change affects it. */
const SURVEYED = { main: 60, other: 15 };

/** The graphs that are drawn for a round. Tracing one costs a hundredth of running it. */
const DRAWN = { least: 1500, most: 20_000 };

/** What the rounds under one setting have shown. */
interface Lead {
  affectedOps: Set<string>;
  /** The best graphs of the last round, which the next one varies. */
  parents: string[];
  graphsPerSecond: number;
  /** How many graphs of each op have run. */
  runs: Map<string, number>;
}

/** Draws graphs and runs the best, round after round. */
export class Explorer {
  /** It runs graphs that the change does not affect, too. */
  readonly wantsAll: boolean;
  readonly #session: FuzzSession;
  readonly #sources: GraphSources;
  readonly #steering: Steering;
  readonly #triage: Triage;
  readonly #leads = new Map<DeviceSetting, Lead>();
  /** Each of their graphs may cost another timeout. */
  readonly #hungOps = new Set<string>();
  readonly #slowOps = new Set<string>();
  #isOvertime = false;

  constructor(session: FuzzSession, sources: GraphSources, steering: Steering, triage: Triage) {
    this.#session = session;
    this.#sources = sources;
    this.#steering = steering;
    this.#triage = triage;
    this.wantsAll = session.coversAll || session.policy.wideningReason !== null;
  }

  /** A setting with nothing to run is dropped, and its time goes to the others. */
  *explore(): Steps {
    const session = this.#session;
    const schedule = scheduleOf(session);
    let ranAny = false;
    // However small the budget is, what the change affects gets one round.
    const goesOn = (): boolean => (session.hasTime || !ranAny) && !this.#triage.hasEnough;
    while (schedule.size > 0 && goesOn()) {
      const usable = session.secondsLeft * (session.coversAll ? 1 - SHRINKING_SHARE : 1);
      const cycle = Math.min(usable, CYCLE_SECONDS);
      for (const [setting, share] of schedule) {
        if (!goesOn()) break;
        const seconds = Math.max(Math.min(share * cycle, session.secondsLeft), 1);
        if (yield* this.#round(setting, seconds)) ranAny = true;
        else schedule.delete(setting);
      }
    }
    if (session.isSoftware && session.host.base) yield* this.#overtime(schedule);
  }

  *#overtime(schedule: Map<DeviceSetting, number>): Steps {
    const session = this.#session;
    const extra = Math.min(OVERTIME.budgets * session.budget, OVERTIME.mostSeconds);
    const until = session.spent + extra;
    const goesOn = (): boolean => session.spent < until && !this.#triage.hasEnough;
    this.#isOvertime = true;
    while (schedule.size > 0 && goesOn()) {
      for (const [setting, share] of schedule) {
        const seconds = Math.max((share * extra) / OVERTIME.budgets, 1);
        const end = session.spent + seconds;
        const ran = goesOn() && (yield* this.#round(setting, seconds));
        // A round that ends early has run all the graphs that it found.
        if (!ran || session.spent < end) schedule.delete(setting);
      }
    }
  }

  /** Returns whether any graph ran. */
  *#round(setting: DeviceSetting, seconds: number): Steps<boolean> {
    const session = this.#session;
    const isOpening = this.#leads.size === 0;
    const surveyed = this.#surveyedUnder(setting);
    const lead = this.#leads.get(setting) ?? this.#newLead();
    this.#leads.set(setting, lead);
    const corpus = isOpening ? this.#sources.corpus : [];
    const drawn = this.#draw(lead, surveyed, seconds).map((graph) => withSetting(graph, setting));
    const names = [...new Set([...corpus, ...drawn])].filter((name) => this.#mayRun(name, lead));
    if (names.length === 0) return false;

    const started = session.spent;
    const { traces, affected } = yield* traceSides(session, this.#steering, names);
    // Finding out what the change affects is not yet fuzzing it.
    if (surveyed > 0) session.spent = started;
    const knownOps = lead.affectedOps.size;
    for (const name of affected.keys()) lead.affectedOps.add(opOf(name));
    // Few graphs were drawn of an op that has only now proved affected, so the time is kept for more.
    const takesOthers = this.wantsAll && !this.#isOvertime && lead.affectedOps.size === knownOps;
    const others = new Map([...traces].filter(([name]) => takesOthers && !affected.has(name)));
    const queueOf = (graphs: Map<string, CaseTrace>): string[] => [
      ...new Set([...corpus.filter((name) => graphs.has(name)), ...this.#steering.inOrder(graphs)]),
    ];

    session.activity = setting ? `fuzzing with ${setting}` : 'fuzzing';
    const before = session.spent;
    const share = others.size > 0 ? AFFECTED_SHARE : 1;
    const first = yield* session.run('head', queueOf(affected), share * seconds);
    const left = Math.max(before + seconds - session.spent, (1 - share) * seconds);
    const outcomes = new Map([...first, ...(yield* session.run('head', queueOf(others), left))]);
    lead.graphsPerSecond = outcomes.size / Math.max(session.spent - before, 1);
    for (const [name, outcome] of outcomes) this.#noteRun(lead, name, outcome, traces.get(name));
    lead.parents = [affected, others].flatMap((graphs) =>
      this.#steering.inOrder(graphs).slice(0, DRAWN.least / 3),
    );
    yield* this.#record(setting, outcomes, { traced: names.length, affected: affected.size });
    const fuzzed = session.spent;
    yield* this.#triage.take(failuresAmong(outcomes));
    // Old bugs can take any amount of time, but one new bug must not end the search for others.
    if (!session.coversAll) session.spent = fuzzed;
    return outcomes.size > 0;
  }

  #noteRun({ runs }: Lead, name: string, outcome: GraphOutcome, trace?: CaseTrace): void {
    const op = opOf(name);
    runs.set(op, (runs.get(op) ?? 0) + 1);
    if (trace && outcome.status !== 'discarded') this.#steering.noteRun(trace);
    if (outcome.status === 'hung') this.#hungOps.add(op);
    if ((outcome.seconds ?? 0) > OVERTIME.slowSeconds) this.#slowOps.add(op);
  }

  #surveyedUnder(setting: DeviceSetting): number {
    // Validation changes no trace, so it can't find that more is affected.
    if (this.#leads.has(setting) || setting === 'validation=gpu') return 0;
    return this.#leads.size === 0 ? SURVEYED.main : SURVEYED.other;
  }

  #newLead(): Lead {
    const known = [...this.#leads.values()].flatMap(({ affectedOps }) => [...affectedOps]);
    const affectedOps = new Set([...this.#sources.affectedOps, ...known]);
    return { affectedOps, parents: [], graphsPerSecond: 0, runs: new Map() };
  }

  #mayRun(name: string, lead: Lead): boolean {
    return this.#isOpen(opOf(name), lead) && !this.#sources.isSkipped(name);
  }

  #isOpen(op: string, { affectedOps, runs }: Lead): boolean {
    if (this.#hungOps.has(op) || this.#triage.isBlamed(op)) return false;
    if (!this.#isOvertime) return true;
    return affectedOps.has(op) && !this.#slowOps.has(op) && (runs.get(op) ?? 0) < OVERTIME.graphs;
  }

  /** Some of every op, more of those that the change affects, and neighbours of the best so far. */
  #draw(lead: Lead, surveyed: number, seconds: number): string[] {
    const session = this.#session;
    const { affectedOps, parents, graphsPerSecond } = lead;
    const { nodes } = this.#sources;
    const ops = this.#sources.ops.filter((op) => this.#isOpen(op, lead));
    const limits = session.isSoftware ? SOFTWARE_LIMITS : GPU_LIMITS;
    const amount = Math.min(Math.max(graphsPerSecond * seconds, DRAWN.least), DRAWN.most);
    const ofOps = (some: string[], total: number): string[] =>
      takingTurns(some, total).map((op) => drawCase(op, session.nextSeed(), limits));
    const near = (some: string[], total: number): string[] =>
      takingTurns(some, total).map((it) =>
        varyCase(splitCase(it).graph, session.nextSeed(), limits),
      );
    const affected = ops.filter((op) => affectedOps.has(op));
    return [
      ...ofOps(ops, Math.max(surveyed * ops.length, this.wantsAll ? amount : 0)),
      ...ofOps(affected, amount),
      ...near(parents, amount / 3),
      ...near(nodes, Math.min(4 * nodes.length, amount)),
    ];
  }

  *#record(
    setting: DeviceSetting,
    outcomes: Map<string, GraphOutcome>,
    traces: { traced: number; affected: number },
  ): Steps {
    const that = (status: GraphOutcome['status']): number =>
      [...outcomes.values()].filter((outcome) => outcome.status === status).length;
    const failures = failuresAmong(outcomes);
    yield* this.#session.record({
      type: 'fuzz-round',
      setting,
      ...traces,
      ops: [...new Set([...outcomes.keys()].map(opOf))],
      passed: that('passed'),
      failed: failures.length,
      examples: simplestOfEach(failures, 1)
        .slice(0, MAX_EXAMPLES)
        .map(({ name }) => name),
      discarded: that('discarded'),
    });
  }
}

function takingTurns<Item>(items: Item[], total: number): Item[] {
  const rounds = items.length > 0 ? Math.ceil(total / items.length) : 0;
  return Array.from({ length: rounds }, () => items)
    .flat()
    .slice(0, total);
}
