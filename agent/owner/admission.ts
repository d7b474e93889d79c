import { LabError } from '../../core/errors.ts';
import { servesRepository } from '../../core/owner/repositories.ts';
import type { AgentContext } from '../context.ts';
import type { JobAssignment } from '../job.ts';
import { HandBack, pauseReason } from '../pause-checks.ts';

/** Throws unless the task may start. The lab knows these rules too, but only as of the last poll. */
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
