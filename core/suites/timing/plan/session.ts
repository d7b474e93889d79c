import type { Program, WatchOptions } from '../../../engine/process/launch.ts';
import { Session } from '../../../engine/session.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { TimingProblem } from '../../../protocol/timing.ts';
import type { TimingEvidence } from '../evidence.ts';
import { TimingLedger } from '../ledger.ts';
import type { TimingPolicy } from '../policy.ts';
import type { Measurement } from '../samples.ts';
import { TimingTranscript } from '../transcript.ts';

/** What the timing suite is run with. */
interface TimingHost extends Record<SideName, Program> {
  os: string;
  cores: number;
  /** By source: each model's path on the host, or why there is none. */
  models: Map<string, string | TimingProblem>;
}

interface Request extends Partial<WatchOptions> {
  args: string[];
  /** In place of `test-backend-ops`. */
  file?: string;
}

/** The state of one run of the plan. */
export class TimingSession extends Session<TimingPolicy, TimingEvidence, TimingLedger> {
  readonly host: TimingHost;

  constructor(policy: TimingPolicy, host: TimingHost) {
    super(policy, new TimingLedger(policy));
    this.host = host;
  }

  /** The device that a side must use, as far as that is known yet. */
  expected(side: SideName): { backend: string | null; device: string | null } {
    const { backend, deviceName } = this.host[side];
    const found = this.ledger.programs[side];
    return {
      backend: found?.backend ?? backend ?? null,
      device: found?.device ?? deviceName?.trim() ?? null,
    };
  }

  *run(side: SideName, request: Request): Steps<Measurement> {
    const transcript = new TimingTranscript();
    const execution = yield* ask('run', {
      side,
      env: {},
      listOnly: false,
      hangSeconds: this.policy.hangTimeoutSeconds,
      limitSeconds: this.secondsLeft,
      activity: this.activity,
      ...request,
      file: request.file ?? this.host[side].file,
      transcript,
    });
    this.spent += execution.seconds;
    return { ...execution, transcript };
  }
}
