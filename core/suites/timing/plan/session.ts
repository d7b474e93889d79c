import type { SideName } from '../../../protocol/job.ts';
import type { Trouble } from '../../../protocol/timing.ts';
import type { Launch, Watch } from '../../ops/command.ts';
import type { Execution } from '../../ops/execution.ts';
import type { Program } from '../../ops/plan/session.ts';
import { budgetOf } from '../../ops/slicing.ts';
import type { Reading, TimingEvidence } from '../evidence.ts';
import { Ledger } from '../ledger.ts';
import type { TimingPolicy } from '../policy.ts';
import type { Measurement } from '../samples.ts';
import { TimingTranscript } from '../transcript.ts';

/** What the timing suite is run with. */
export interface Bench extends Record<SideName, Program> {
  os: string;
  cores: number;
  /** By source: each model's path on the host, or why there is none. */
  models: Map<string, string | Trouble>;
}

/** What the plan asks of the runner. `sense` waits that long, and reads the GPU of that name. */
export type Step =
  | { run: Launch & { side: SideName } }
  | { record: TimingEvidence }
  | { sense: { device: string; afterSeconds: number } };
export type Answer = { execution?: Execution; reading?: Reading | null };
export type Steps<Value = void> = Generator<Step, Value, Answer>;

interface Request extends Partial<Watch> {
  args: string[];
  /** In place of `test-backend-ops`. */
  file?: string;
}

/** The state of one run of the plan. */
export class Session {
  readonly ledger: Ledger;
  readonly policy: TimingPolicy;
  readonly bench: Bench;
  /** Seconds of the budget that are used. */
  spent = 0;
  activity = 'listing cases';

  constructor(policy: TimingPolicy, bench: Bench) {
    this.policy = policy;
    this.bench = bench;
    this.ledger = new Ledger(policy);
  }

  get budget(): number {
    return budgetOf(this.policy);
  }

  get left(): number {
    return this.budget - this.spent;
  }

  /** The device that a side must use, as far as that is known yet. */
  expected(side: SideName): { backend: string | null; device: string | null } {
    const { backend, deviceName } = this.bench[side];
    const found = this.ledger.programs[side];
    return {
      backend: found?.backend ?? backend ?? null,
      device: found?.device ?? deviceName?.trim() ?? null,
    };
  }

  *record(evidence: TimingEvidence): Steps {
    this.ledger.add(evidence);
    yield { record: evidence };
  }

  *run(side: SideName, request: Request): Steps<Measurement> {
    const transcript = new TimingTranscript();
    const { execution } = yield {
      run: {
        side,
        env: {},
        listOnly: false,
        hangSeconds: this.policy.hangTimeoutSeconds,
        limitSeconds: this.left,
        activity: this.activity,
        ...request,
        file: request.file ?? this.bench[side].file,
        transcript,
      },
    };
    if (!execution) throw new TypeError('A command was answered with no execution.');
    this.spent += execution.seconds;
    return { ...execution, transcript };
  }
}
