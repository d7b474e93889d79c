import type { Repository } from '../../core/protocol/repository.ts';
import { publicRepositories } from '../access/callers.ts';
import { type AllowedRepositories, within } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';

/** Those that the lab serves on GitHub are listed before their first run. */
export async function listRepositories(
  lab: Lab,
  reach: AllowedRepositories,
): Promise<Repository[]> {
  const { db, github } = lab;
  const where = { name: within(reach) };
  const known = await db.repository.findMany({ where, select: { name: true } });
  const installed = await db.githubRepository.findMany({ where });
  const renamed = await db.repositoryName.findMany({ where: { renamedTo: { not: null } } });
  const open = await publicRepositories(lab);
  const repositories: Repository[] = [];
  for (const name of new Set([...known, ...installed].map((row) => row.name).sort())) {
    const onGithub = installed.find((row) => row.name === name);
    const lastRun = await db.run.findFirst({
      where: { repositoryName: name },
      orderBy: { createdAt: 'desc' },
      select: { createdAt: true },
    });
    repositories.push({
      name,
      formerNames: renamed.filter((row) => row.renamedTo === name).map((row) => row.name),
      url: onGithub ? `${github.settings.webUrl}/${name}` : null,
      defaultBranch: onGithub?.defaultBranch ?? null,
      public: open.includes(name),
      lastRunAt: lastRun?.createdAt.toISOString() ?? null,
    });
  }
  return repositories.sort((a, b) => (b.lastRunAt ?? '').localeCompare(a.lastRunAt ?? ''));
}
