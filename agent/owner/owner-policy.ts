import type { Logger } from 'pino';
import type { Device } from '../../core/devices/device.ts';
import type { AgentContext, JobAssignment } from '../job.ts';
import { admit } from './admission.ts';
import { withinCores } from './cpu-limit.ts';
import { DisplayGuard } from './display-guard.ts';
import { IdleBuilder } from './idle-builds.ts';
import { withResourceMonitor } from './resource-monitor.ts';

/** Holds all that an agent does to its owner's settings. */
export class OwnerPolicy {
  readonly idleBuilder: IdleBuilder;
  readonly #context: AgentContext;
  readonly #displays: DisplayGuard;

  constructor(context: AgentContext, logger: Logger) {
    this.idleBuilder = new IdleBuilder(context, logger);
    this.#context = context;
    this.#displays = new DisplayGuard(context);
  }

  /** Does a task as far as the owner lets it go. */
  async oversee(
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
