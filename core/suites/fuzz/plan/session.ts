import { pack } from '../../../cases/packing.ts';
import type { CaseFailure } from '../../../engine/evidence.ts';
import { Ledger } from '../../../engine/ledger/ledger.ts';
import { Session, workersFor } from '../../../engine/session.ts';
import type { Steps, SuiteHost } from '../../../engine/steps.ts';
import { isSoftwareName } from '../../../ggml/test-output.ts';
import { checkCase } from '../../../graphs/cases.ts';
import { isGraphName } from '../../../graphs/name.ts';
import { isUnknownToBuild } from '../../../graphs/outcome.ts';
import type {
  GraphOutcome,
  GraphRequest,
  GraphTrace,
  runGraphs,
  traceGraphs,
} from '../../../graphs/run-graphs.ts';
import { groupBy } from '../../../group-by.ts';
import type { HarnessTarget } from '../../../harness/launch.ts';
import type { SideName } from '../../../protocol/job.ts';
import {
  type DeviceSetting,
  reportedSubgroupOf,
  splitCase,
  variablesFor,
} from '../device-settings.ts';
import type { FuzzEvidence, FuzzRefusalEvidence } from '../evidence.ts';
import { failureOfGraph } from '../failures.ts';
import type { FuzzPolicy } from '../policy.ts';

/** How often the GPU runs each graph, which is how a race shows. Lavapipe's order never varies. */
const REPEATS = { software: 2, hardware: 6 };

/**
 * Lavapipe compiles a shader at its first dispatch, which can take half a minute and looks like a
 * hang. Base's is then often cached, so a short wait would blame the change.
 */
const SOFTWARE_PATIENCE = 5;

/** The engine's ledger, which passes over the evidence that is this suite's own. */
type FuzzLedger = Ledger & { add(evidence: FuzzEvidence): void };

export interface GraphRunner {
  runGraphs: typeof runGraphs;
  traceGraphs: typeof traceGraphs;
}

/** The state of one run of the plan, and its way to the harness. All names are cases' names. */
export class FuzzSession extends Session<FuzzPolicy, FuzzEvidence, FuzzLedger> {
  readonly host: SuiteHost;
  /** Why the harness last failed to start. */
  problem: string | null = null;
  readonly #runner: GraphRunner;
  #seeds = 0;

  constructor(policy: FuzzPolicy, host: SuiteHost, runner: GraphRunner) {
    super(policy, new Ledger() as FuzzLedger);
    this.host = host;
    this.#runner = runner;
  }

  get sides(): SideName[] {
    return this.host.base ? ['base', 'head'] : ['head'];
  }

  /** The job is about all of ggml, with its old bugs, and not only about a change. */
  get coversAll(): boolean {
    return this.policy.scope === 'all' || !this.host.base;
  }

  get isSoftware(): boolean {
    return isSoftwareName(this.ledger.head.program?.device ?? '');
  }

  /** The same policy always gives the same series. */
  nextSeed(): number {
    this.#seeds += 1;
    return (Math.imul(this.policy.seed, 0x9e3779b1) + this.#seeds) >>> 1;
  }

  targetOf(side: SideName): HarnessTarget & { workers: number; activity: string } {
    return {
      side,
      program: this.host[side] ?? this.host.head,
      backend: this.ledger[side].program?.backend ?? 'Vulkan0',
      workers: workersFor(this.policy, this.host),
      activity: this.host.base ? `${this.activity} on ${side}` : this.activity,
    };
  }

  /** Starts no graph after `seconds`. Those that did not run are missing. */
  *run(side: SideName, names: string[], seconds?: number): Steps<Map<string, GraphOutcome>> {
    const repeats = REPEATS[this.isSoftware ? 'software' : 'hardware'];
    const { hangTimeoutSeconds, compileTimeoutSeconds: compileSeconds } = this.policy;
    const hangSeconds = hangTimeoutSeconds * (this.isSoftware ? SOFTWARE_PATIENCE : 1);
    const limits = { hangSeconds, compileSeconds, repeats, seconds };
    const outcomes = yield* this.#bySetting(side, names, (batch) =>
      this.#runner.runGraphs({ ...this.targetOf(side), ...batch, ...limits }),
    );
    // The change may have added the op, and then base declines it like any that it can't run.
    for (const [name, outcome] of side === 'base' ? outcomes : []) {
      if (isUnknownToBuild(outcome)) outcomes.set(name, { status: 'unsupported' });
    }
    return outcomes;
  }

  trace(side: SideName, names: string[]): Steps<Map<string, GraphTrace>> {
    const hangSeconds = this.policy.hangTimeoutSeconds;
    return this.#bySetting(side, names, (batch) =>
      this.#runner.traceGraphs({ ...this.targetOf(side), ...batch, hangSeconds }),
    );
  }

  *refuse(of: FuzzRefusalEvidence['of'], problem: string): Steps<null> {
    yield* this.record({ type: 'fuzz-refusal', of, problem });
    return null;
  }

  /** Makes cases of these graphs. Both sides give a case the same number. */
  *list(names: string[]): Steps<number[]> {
    const { catalogue } = this.ledger.head;
    const cases = [...new Set(names)].filter((name) => catalogue.idOf(name) === undefined);
    for (const side of cases.length > 0 ? this.sides : []) {
      yield* this.record({ type: 'listing', side, cases });
    }
    return names.flatMap((name) => catalogue.idOf(name) ?? []);
  }

  /** Runs each of these cases once, on the record. */
  *trial(side: SideName, ids: number[]): Steps<Map<string, GraphOutcome>> {
    const nameOf = (id: number): string => this.ledger.head.catalogue.nameOf(id);
    const batch = this.ledger.batches.length;
    yield* this.record({ type: 'batch', side, cases: pack(ids), workers: 1, open: false });
    const outcomes = yield* this.run(side, ids.map(nameOf));
    const that = (status: GraphOutcome['status']): string =>
      pack(ids.filter((id) => outcomes.get(nameOf(id))?.status === status));
    const failures = ids.flatMap((id): (CaseFailure & { cases: string })[] => {
      const failure = failureOfGraph(outcomes.get(nameOf(id)));
      return failure ? [{ ...failure, cases: pack([id]) }] : [];
    });
    const sound = { passed: that('passed'), unsupported: that('unsupported') };
    yield* this.record({ type: 'trials', side, batch, setting: 'apart', ...sound, failures });
    return outcomes;
  }

  /** Each setting needs a process of its own. */
  *#bySetting<Result>(
    side: SideName,
    names: string[],
    launch: (
      batch: Pick<GraphRequest, 'names' | 'env' | 'validates' | 'reportedSubgroup'>,
    ) => Steps<Map<string, Result> | { problem: string }>,
  ): Steps<Map<string, Result>> {
    const results = new Map<string, Result>();
    const settingOf = (name: string): DeviceSetting => splitCase(name).setting;
    for (const [setting, cases] of groupBy(names, settingOf)) {
      const graphs = new Map(cases.map((name) => [name, graphIn(name)]));
      const batch = {
        names: [...new Set(graphs.values())],
        env: variablesFor(setting),
        validates: setting === 'validation=gpu',
        reportedSubgroup: reportedSubgroupOf(setting),
      };
      let reply = yield* this.timed(launch(batch));
      // A device may still be recovering from the graph that ended the last process.
      if ('problem' in reply) reply = yield* this.timed(launch(batch));
      if ('problem' in reply) {
        this.problem = reply.problem;
        yield* this.record({ type: 'fuzz-lost-batch', side, setting, problem: reply.problem });
        continue;
      }
      for (const [name, graph] of graphs) {
        const result = reply.get(graph);
        if (result !== undefined) results.set(name, result);
      }
    }
    return results;
  }
}

/** Only a name that a person wrote needs tidying, which would be slow for thousands. */
function graphIn(name: string): string {
  const { graph } = splitCase(name);
  return isGraphName(graph) && !/\s/.test(graph) ? graph : checkCase(graph);
}
