import type { Environment } from '../../core/protocol/evidence.ts';
import type { OpsPolicy } from '../../core/suites/ops/policy.ts';

/** How a recorded result is to be run again. */
export interface RerunRequest {
  policy: OpsPolicy;
  device: string | undefined;
  /** Called as soon as head's environment here is known. */
  onEnvironment: (environment: Environment) => void;
}
