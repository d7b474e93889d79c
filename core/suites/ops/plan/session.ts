import type { BuiltShader, ShaderIndex } from '../../../layer/shader-index.ts';
import type { SideName, Variables } from '../../../protocol/job.ts';
import type { Command } from '../command.ts';
import type { EndEvidence, OpsEvidence } from '../evidence.ts';
import type { Execution } from '../execution.ts';
import { Ledger } from '../ledger.ts';
import type { OpsPolicy } from '../policy.ts';
import { budgetOf } from '../slicing.ts';

/** One side's `test-backend-ops`, on the device's host. */
export interface Program {
  file: string;
  env: Variables;
  /** The device's name for `-b`. Without it, the first one that the program tests is used. */
  backend?: string;
  /** The name that the device must turn out to have. */
  deviceName?: string;
  /** The probe's `id` for it. */
  deviceId?: string;
  /** Its PCI address, where the driver tells. */
  pci?: string;
  /** The side's `llama-bench`, where models are timed. */
  modelBench?: string;
  /** Those of llama.cpp's tools that the side has, by name, for the model suite. */
  tools?: Record<string, string>;
  /** The `GGML_VK_VISIBLE_DEVICES` that shows it every GPU that a model may be split over. */
  allGpus?: string;
  /** Reads those of its build, as far as they can be found. */
  readShaders?: () => Promise<BuiltShader[]>;
}

/** What a suite is run with. */
export interface Bench {
  os: string;
  cores: number;
  head: Program;
  base?: Program;
}

/** What the plan asks of the runner, which answers a `run` with its execution. */
export type Step = { run: Command } | { record: OpsEvidence };
export type Steps<Value = void> = Generator<Step, Value, Execution | undefined>;

/** Thrown inside the plan when nothing more can be learnt. */
export class SuiteEnded extends Error {
  readonly evidence: EndEvidence;

  constructor(side: SideName, reason: EndEvidence['reason'], lines: string[] = []) {
    super(reason);
    this.evidence = { type: 'end', side, reason, lines };
  }
}

/** More workers than this gain little, and each holds its own tensors on the GPU. */
const MAX_DEFAULT_WORKERS = 16;

export function workersFor(
  policy: Pick<OpsPolicy, 'workers'>,
  { cores }: { cores: number },
): number {
  return policy.workers ?? Math.min(cores, MAX_DEFAULT_WORKERS);
}

/** The state of one run of the plan. */
export class Session {
  readonly ledger = new Ledger();
  readonly policy: OpsPolicy;
  readonly bench: Bench;
  /** Lowered when the program dies only under `-j`. */
  workers: number;
  /** Seconds of the budget that are used. */
  spent = 0;
  /** The longest that any result has taken. */
  slowest = 0;
  activity = 'listing cases';
  /** Reasons to doubt the device, since a case last passed on it. */
  doubts = 0;
  /** How often a failure has paused the survey. */
  alarms = 0;
  hasToldRed = false;
  /** The first output that did not add up. The suite goes on, since it may still find a regression. */
  unreadable: EndEvidence | null = null;
  /** Sides that die on whatever they run, while the other side works. */
  readonly broken = new Set<SideName>();
  /** Ops whose suspects are retried one to a process, since they may spoil each other. */
  readonly solitary = new Set<string>();
  /** The sides and ops for which that has been looked into. */
  readonly probed = new Set<string>();
  /** What each op's crashes and hangs have cost so far, by side and op. */
  readonly tolls = new Map<string, { cases: number; seconds: number }>();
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
  /** Seconds that are added to the budget for one last question. */
  overtime = 0;

  constructor(policy: OpsPolicy, bench: Bench) {
    this.policy = policy;
    this.bench = bench;
    this.workers = workersFor(policy, bench);
  }

  get sides(): SideName[] {
    return this.bench.base ? ['head', 'base'] : ['head'];
  }

  get budget(): number {
    return budgetOf(this.policy) + this.overtime;
  }

  *record(evidence: OpsEvidence): Steps {
    this.ledger.add(evidence);
    yield { record: evidence };
  }

  *execute(command: Omit<Command, 'activity' | 'validation'>): Steps<Execution> {
    const activity = this.bench.base ? `${this.activity} on ${command.side}` : this.activity;
    const { compileTimeoutSeconds: compileSeconds, validation } = this.policy;
    const execution = yield { run: { ...command, activity, compileSeconds, validation } };
    if (!execution) throw new TypeError('A command was answered with no execution.');
    return execution;
  }
}
