import type { CaseEvidence } from '../../../engine/evidence.ts';
import { Ledger } from '../../../engine/ledger/ledger.ts';
import type { Launch, Program } from '../../../engine/process/launch.ts';
import { Session, workersFor } from '../../../engine/session.ts';
import type { SuiteHost } from '../../../engine/steps.ts';
import type { HarnessTarget } from '../../../harness/launch.ts';
import { FAULTS } from '../../../layer/variables.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { CompilePolicy } from '../policy.ts';

/** Nothing is compiled or run under a twin here, so it may report more than the device has. */
const DRY_TWIN = { VKLAB_LAYER_TWIN_DRY: '1' };

export class CompileSession extends Session<CompilePolicy, CaseEvidence, Ledger> {
  readonly host: SuiteHost;
  readonly workers: number;
  /** The names in the latest listing. */
  listed: string[] = [];

  constructor(policy: CompilePolicy, host: SuiteHost) {
    super(policy, new Ledger());
    this.host = host;
    this.workers = workersFor(policy, host);
  }

  programOf(side: SideName): Program {
    return this.host[side] ?? this.host.head;
  }

  targetOf(side: SideName): HarnessTarget {
    const backend = this.ledger[side].program?.backend ?? 'Vulkan0';
    return { side, program: this.programOf(side), backend };
  }

  /** How a process that only lists or traces is started. The layer would have nothing to record. */
  dryLaunchOf(side: SideName): Pick<Launch, 'env' | 'withoutLayer'> {
    const { twin } = this.policy;
    return { env: twin ? DRY_TWIN : {}, withoutLayer: !twin && !this.programOf(side).env[FAULTS] };
  }
}
