import { InputError } from '../../core/errors.ts';
import { matchesAny } from '../../core/github/globs.ts';
import { isQueueBranch } from '../../core/github/trust.ts';
import { configFor } from '../repositories/config.ts';
import type { Subject } from '../store/generated/client.ts';
import type { EventContext } from './incoming-events.ts';
import { admitGroup, mergeGroupOn, sourcesOfGroup } from './merge-groups.ts';
import { sourcesOfPush } from './push-sources.ts';
import { fetchSide } from './run-sources.ts';
import { type ManualRequest, startReport } from './start-run.ts';
import { currentReport, subjectNamed, updateSubject } from './watched-refs.ts';

const branchOf = ({ name }: Subject): string => name.slice('heads/'.length);

/** Makes the lab's runs agree with the watched branches and the merge queue. */
export async function syncBranches(lab: EventContext): Promise<void> {
  const { history } = await lab.mirrors.open(lab.client.name);
  const tips = await history.branches(await lab.client.remote());
  const isWatched = matchesAny(await watchedBranches(lab, tips));
  for (const [branch, sha] of tips) {
    if (!(isQueueBranch(branch) ? mergeGroupOn(branch) : isWatched(branch))) continue;
    const subject = await subjectNamed(lab.db, lab.client.name, `heads/${branch}`, null);
    if (!subject.closed && (await currentReport(lab.db, subject))?.sha === sha) continue;
    await startBranch(lab, subject, sha);
    await updateSubject(lab, subject, { closed: false });
  }
  const followed = await lab.db.subject.findMany({
    where: { repositoryName: lab.client.name, pull: null, closed: false },
  });
  for (const subject of followed) {
    if (!tips.has(branchOf(subject))) await updateSubject(lab, subject, { closed: true });
  }
}

/** The default branch's config names them. If that is broken, a check on that branch says so. */
async function watchedBranches(lab: EventContext, tips: Map<string, string>): Promise<string[]> {
  const { name, defaultBranch } = lab.client;
  const sha = tips.get(defaultBranch);
  if (!sha) return [];
  const side = await fetchSide(lab, { sha, label: defaultBranch });
  try {
    return (await configFor(lab, name, side, 'trusted')).github.branches;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const where = { repositoryName: name, name: `heads/${defaultBranch}` };
    return (await lab.db.subject.count({ where })) ? [defaultBranch] : [];
  }
}

/** Only someone with write access can push to a branch, but they may queue anyone's code. */
export async function startBranch(
  lab: EventContext,
  subject: Subject,
  sha: string,
  request?: ManualRequest,
): Promise<void> {
  const branch = branchOf(subject);
  const group = mergeGroupOn(branch);
  const tip = { sha, label: branch };
  await startReport(lab, {
    subject,
    sha,
    baseBranch: branch,
    trigger: group ? 'merge-group' : 'push',
    about: { branch },
    request,
    sources: () => (group ? sourcesOfGroup(lab, group, tip) : sourcesOfPush(lab, subject, tip)),
    admission: async (_config, sources) =>
      group ? admitGroup(lab, { subject, sha, group }, sources) : 'trusted',
  });
}
