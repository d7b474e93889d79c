import { needsPlainProgram } from '../../../cases/widening.ts';
import type { CaseEvidence, EndEvidence } from '../../../engine/evidence.ts';
import { Ledger } from '../../../engine/ledger/ledger.ts';
import type { Execution } from '../../../engine/process/execution.ts';
import { launchOf, type Program, type TestCommand } from '../../../engine/process/launch.ts';
import { Session, workersFor } from '../../../engine/session.ts';
import { ask, type Steps, type SuiteHost } from '../../../engine/steps.ts';
import type { CaseTrace, SideTraces } from '../../../harness/traces.ts';
import type { ShaderIndex } from '../../../layer/shader-index.ts';
import { FAULTS } from '../../../layer/variables.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { OpsPolicy } from '../policy.ts';

/** The state of one run of the plan. */
export class OpsSession extends Session<OpsPolicy, CaseEvidence, Ledger> {
  readonly host: SuiteHost;
  /** Lowered when the program dies only under `-j`. */
  workers: number;
  /** The longest that any result has taken. */
  slowest = 0;
  /** Crashes and empty runs since a case last passed. A hang counts for several. */
  deathsSincePass = 0;
  /** How often a failure has paused the survey. */
  alarms = 0;
  hasRecordedRed = false;
  /** The first output that did not add up. The suite goes on, since it may still find a regression. */
  unreadable: EndEvidence | null = null;
  /** Sides that die on whatever they run, while the other side works. */
  readonly broken = new Set<SideName>();
  /** Ops whose failed cases are each rerun in their own process, since one may damage the next. */
  readonly pollutingOps = new Set<string>();
  /** The sides and ops for which that has been looked into. */
  readonly checkedForPollution = new Set<string>();
  /** What each op's crashes and hangs have cost so far, by side and op. */
  readonly crashCosts = new Map<string, { cases: number; seconds: number }>();
  /** How long each of head's cases took when it first ran. */
  readonly seconds = new Map<number, number>();
  /** Each side's shaders, where the layer records. */
  readonly shaders: Partial<Record<SideName, ShaderIndex>> = {};
  /** The shaders that head has dispatched. */
  readonly dispatched = new Set<string>();
  /** Head's ops that dispatched a shader in a process of their own. */
  readonly busyOps = new Set<string>();
  /** Head's cases that passed in a process which dispatched nothing. */
  readonly idleCases = new Set<number>();
  /** Each side's traces, where the harness works. */
  readonly traces: Partial<Record<SideName, SideTraces>> = {};
  /** Sides that died under the harness, with no case to blame. */
  readonly slowSides = new Set<SideName>();
  /** Seconds that are added to the budget to ask base about lost support. */
  overtime = 0;

  constructor(policy: OpsPolicy, host: SuiteHost) {
    super(policy, new Ledger());
    this.host = host;
    this.workers = workersFor(policy, host);
  }

  get sides(): SideName[] {
    return this.host.base ? ['head', 'base'] : ['head'];
  }

  override get budget(): number {
    return super.budget + this.overtime;
  }

  programOf(side: SideName): Program {
    return this.host[side] ?? this.host.head;
  }

  activityOn(side: SideName, activity = this.activity): string {
    return this.host.base ? `${activity} on ${side}` : activity;
  }

  untried(side: SideName, cases: number[]): number[] {
    const ledger = this.ledger[side];
    return cases.filter((id) => !ledger.cases.has(id) && !ledger.abandoned.has(id));
  }

  addTraces(side: SideName, traced: SideTraces): void {
    const known = this.traces[side];
    if (known) for (const [name, trace] of traced.cases) known.cases.set(name, trace);
    else this.traces[side] = traced;
  }

  traceOf(side: SideName, id: number): CaseTrace | undefined {
    return this.traces[side]?.cases.get(this.ledger[side].catalogue.nameOf(id));
  }

  /** The keys of the pipelines that a case dispatches. */
  pipelinesOf(side: SideName, id: number): string[] {
    return this.traceOf(side, id)?.pipelines.map(({ key }) => key) ?? [];
  }

  /** The cheapest first. */
  byCost(side: SideName, cases: number[]): number[] {
    const costs = new Map(cases.map((id) => [id, this.traceOf(side, id)?.cost ?? 0]));
    return cases.toSorted((a, b) => (costs.get(a) ?? 0) - (costs.get(b) ?? 0));
  }

  /** The validation layer and injected faults are to meet the program's own calls, one by one. */
  canRunFast(side: SideName): boolean {
    const isWatched =
      this.policy.validation || this.sides.some((it) => this.programOf(it).env[FAULTS]);
    return side in this.traces && !isWatched && !this.slowSides.has(side) && !this.broken.has(side);
  }

  runsFast(side: SideName): boolean {
    const { runner, wideningReason } = this.policy;
    return runner === 'fast' && !needsPlainProgram(wideningReason) && this.canRunFast(side);
  }

  *execute(command: Omit<TestCommand, 'activity' | 'validation'>): Steps<Execution> {
    const activity = this.activityOn(command.side);
    const { compileTimeoutSeconds: compileSeconds, validation } = this.policy;
    const { file } = this.programOf(command.side);
    return yield* ask(
      'run',
      launchOf({ ...command, activity, counter: this.counter, compileSeconds, validation }, file),
    );
  }
}
