import { LabError } from '../../core/errors.ts';
import { servesRepository } from '../../core/owner/repositories.ts';
import type { AgentContext, JobAssignment } from '../job.ts';
import { pauseReason } from '../pause-checks.ts';
import { HandBack } from '../tasks/run-task.ts';

/** Throws unless the task may start. The lab has been told the same, but a poll ago, if it listens. */
export async function admit(
  { owner, pauseChecks }: AgentContext,
  { repository, signal }: Pick<JobAssignment, 'repository' | 'signal'>,
): Promise<void> {
  if (!servesRepository(owner.repositories, repository)) {
    throw new LabError(`This machine's owner does not let it work for ${repository}.`);
  }
  const pause = await pauseReason(pauseChecks, signal);
  if (pause) throw new HandBack(pause);
}
