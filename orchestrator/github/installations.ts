import { messageOf } from '../../core/errors.ts';
import { type ListedRepository, listedRepositorySchema } from '../../core/github/events.ts';
import { allowCommand } from '../../core/protocol/github.ts';
import { GithubPaused } from '../github-client/backoff.ts';
import { expireRights } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';
import { freeName, renameRepository } from '../repositories/renames.ts';
import type { GithubRepository } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';

/** How long a repository stays public after a poll should have confirmed it. */
const PUBLIC_GRACE_MS = 3600_000;

export interface InstalledRepository extends ListedRepository {
  installationId: number;
}

/**
 * Asks GitHub which repositories have the App, and brings the lab's own up to date by their ids.
 * Anyone can install the App, so nothing is stored of one that no admin named.
 */
export function syncRepositories(lab: Lab): Promise<InstalledRepository[]> {
  const { db } = lab;
  return lab.locks.whileHolding('github repositories', async () => {
    const { installed, unanswered } = await listInstalled(lab);
    await followNames(lab, installed);
    const rows = await db.githubRepository.findMany();
    const present: string[] = [];
    for (const repository of installed) {
      const isNewlyListed = lab.github.isNewlyListed(repository.full_name, rows);
      if (!isNewlyListed && !rows.some(({ name }) => name === repository.full_name)) continue;
      const listedAs = isNewlyListed ? repository.full_name.toLowerCase() : undefined;
      await storeRepository(lab, repository, { listedAs });
      present.push(repository.full_name);
    }
    const { count } = await db.githubRepository.updateMany({
      where: { installed: true, name: { notIn: present }, installationId: { notIn: unanswered } },
      data: { installed: false },
    });
    if (count > 0) await expireRights(db);
    await warnOfRefused(lab, installed);
    return installed;
  });
}

/** One installation that fails must not hide the others. */
async function listInstalled({
  db,
  github,
  log,
}: Lab): Promise<{ installed: InstalledRepository[]; unanswered: number[] }> {
  const { octokit: app } = await github.app();
  const byId = new Map<number, InstalledRepository>();
  const unanswered: number[] = [];
  const installations = await app.paginate(app.rest.apps.listInstallations, { per_page: 100 });
  for (const { id: installationId, suspended_at } of installations) {
    if (suspended_at) continue;
    await db.installation.createMany({ data: { id: installationId }, skipDuplicates: true });
    const { paginate, rest } = await github.installation(BigInt(installationId));
    try {
      const listing = paginate(rest.apps.listReposAccessibleToInstallation, { per_page: 100 });
      for (const listed of await listing) {
        const { data } = listedRepositorySchema.safeParse(listed);
        if (data) byId.set(data.id, { ...data, installationId });
      }
    } catch (error) {
      unanswered.push(installationId);
      if (error instanceof GithubPaused) continue;
      log.warn({ installationId, reason: messageOf(error) }, 'Could not list an installation');
    }
  }
  return { installed: [...byId.values()], unanswered };
}

/** Afterwards each name stands in the lab for the repository that has it on GitHub, or for none. */
async function followNames(lab: Lab, installed: InstalledRepository[]): Promise<void> {
  const { githubRepository, repositoryName } = lab.db;
  const ids = new Map(installed.map(({ full_name, id }) => [full_name, id]));
  const names = new Map(installed.map(({ full_name, id }) => [id, full_name]));
  for (const { githubId } of await githubRepository.findMany()) {
    const name = names.get(Number(githubId));
    // It is read again, since the rename before this one may have set it aside.
    const row = githubId && (await githubRepository.findUnique({ where: { githubId } }));
    if (row && name && row.name !== name) await renameRepository(lab, row.name, name);
  }
  for (const { name, githubId } of await githubRepository.findMany()) {
    if (githubId && ids.has(name) && ids.get(name) !== Number(githubId)) await freeName(lab, name);
  }
  for (const { name } of await repositoryName.findMany({ where: { renamedTo: { not: null } } })) {
    if (ids.has(name)) await repositoryName.update({ where: { name }, data: { renamedTo: null } });
  }
}

/** Polling looks no further back than when a repository was first stored. */
export async function storeRepository(
  { db, github }: Lab,
  repository: InstalledRepository,
  more: Partial<Pick<GithubRepository, 'listedAs' | 'allowed' | 'polledUntil'>>,
): Promise<void> {
  const { id: githubId, full_name: name, installationId, private: hidden } = repository;
  // One that the App has lost sight of may be made private, and nobody would tell the lab.
  const until = new Date(github.now() + github.settings.pollSeconds * 1000 + PUBLIC_GRACE_MS);
  const data = {
    githubId,
    installationId,
    installed: true,
    defaultBranch: storable(repository.default_branch),
    private: hidden,
    publicUntil: hidden === false ? until : null,
    ...more,
  };
  await db.githubRepository.upsert({
    where: { name },
    create: { name, polledUntil: new Date(github.now()), ...data },
    update: data,
  });
}

const NAMES_LOGGED = 20;

async function warnOfRefused(
  { github, log }: Lab,
  installed: InstalledRepository[],
): Promise<void> {
  const served = await github.servedNames();
  const refused = installed
    .map(({ full_name }) => full_name)
    .filter((name) => !served.includes(name) && !github.warnedOf.has(name));
  if (refused.length === 0) return;
  for (const name of refused) github.warnedOf.add(name);
  log.warn(
    { count: refused.length, toServe: refused.slice(0, NAMES_LOGGED).map(allowCommand) },
    'The App is installed on repositories that no admin has named, so the lab ignores them',
  );
}
