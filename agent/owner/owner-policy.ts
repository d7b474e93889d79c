import type { Logger } from 'pino';
import type { Device } from '../../core/devices/device.ts';
import type { AgentContext } from '../context.ts';
import type { JobAssignment } from '../job.ts';
import { admit } from './admission.ts';
import { withinCores } from './cpu-limit.ts';
import { DisplayGuard } from './display-guard.ts';
import { IdleBuilder } from './idle-builds.ts';
import { withResourceMonitor } from './resource-monitor.ts';

/** Enforces the settings of the machine's owner on tasks and idle builds. */
export class OwnerPolicy {
  readonly idleBuilder: IdleBuilder;
  readonly #context: AgentContext;
  readonly #displays: DisplayGuard;

  constructor(context: AgentContext, logger: Logger) {
    this.idleBuilder = new IdleBuilder(context, logger);
    this.#context = context;
    this.#displays = new DisplayGuard(context);
  }

  /** Runs a task within the owner's limits. */
  async runTask(
    { jobId, device }: { jobId: string; device: Device | undefined },
    assignment: JobAssignment,
    perform: (context: AgentContext, assignment: JobAssignment) => Promise<void>,
  ): Promise<void> {
    const context = this.#context;
    await this.idleBuilder.stop();
    const guard = this.#displays.guardFor(jobId, device);
    guard?.check();
    await admit(context, assignment);
    const spec = withinCores(assignment.spec, context.owner, context.transport);
    await withResourceMonitor(context, assignment.signal, (signal) =>
      perform(context, { ...assignment, spec, guard, signal }),
    );
  }
}
