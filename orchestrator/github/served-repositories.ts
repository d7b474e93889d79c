import { InputError, messageOf } from '../../core/errors.ts';
import type { AppRepository } from '../../core/protocol/github.ts';
import { DAY_MS } from '../../core/retention.ts';
import { expireRights } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';
import { expireSchedule } from '../nightly/schedules.ts';
import { notFound, RequestRefusal } from '../refusal.ts';
import { type InstalledRepository, storeRepository, syncRepositories } from './installations.ts';
import { cancelRuns } from './watched-refs.ts';

async function askGithub(lab: Lab): Promise<InstalledRepository[]> {
  if (!(await lab.github.credentials())) {
    throw new InputError('The lab has no GitHub App. "vklab github setup" makes one.');
  }
  return syncRepositories(lab).catch((error: unknown) => {
    throw new RequestRefusal(
      503,
      `GitHub could not be asked for the repositories: ${messageOf(error)}`,
    );
  });
}

/** Those that have the App now, and those that the lab has served. */
export async function listAppRepositories(lab: Lab): Promise<AppRepository[]> {
  const listed = (await askGithub(lab)).map(({ full_name }) => full_name);
  const rows = await lab.db.githubRepository.findMany();
  const served = await lab.github.servedNames();
  const all = new Map(rows.map(({ name, installed }) => [name, installed]));
  for (const name of listed) all.set(name, true);
  return [...all]
    .map(([name, installed]) => ({ name, installed, served: served.includes(name) }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** Serves the repository that has this name now, whatever it is called later. */
export async function allowRepository(lab: Lab, wanted: string): Promise<AppRepository> {
  const { db, github } = lab;
  const installed = await askGithub(lab);
  const repository = installed.find((it) => it.full_name.toLowerCase() === wanted.toLowerCase());
  if (!repository) {
    throw new RequestRefusal(
      404,
      `The App is not installed on ${wanted}. "vklab github list" shows where it is.`,
    );
  }
  const name = repository.full_name;
  if (!(await github.servedNames()).includes(name)) {
    // The last day's pull requests get their checks, and older commands are not carried out.
    const known = await db.githubRepository.findUnique({ where: { name } });
    const polledUntil = new Date(Math.max(Number(known?.polledUntil ?? 0), github.now() - DAY_MS));
    await storeRepository(lab, repository, { polledUntil });
  }
  await setAllowed(lab, name, true);
  lab.send('polling');
  return { name, installed: true, served: true };
}

/** Stops a repository's runs from GitHub and its people's rights. Its data stays. */
export async function denyRepository(lab: Lab, wanted: string): Promise<void> {
  const { db, github } = lab;
  const rows = await db.githubRepository.findMany();
  const row = rows.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (!row) throw notFound('GitHub repository', wanted);
  const { name, listedAs } = row;
  if (listedAs && github.settings.repositories.includes(listedAs)) {
    throw new InputError(
      `Take ${listedAs} out of VKLAB_GITHUB_REPOSITORIES first, and restart the lab.`,
    );
  }
  await setAllowed(lab, name, false);
  for (const subject of await db.subject.findMany({
    where: { repositoryName: name, closed: false },
  })) {
    await cancelRuns(lab, subject);
  }
}

async function setAllowed(lab: Lab, name: string, allowed: boolean): Promise<void> {
  await lab.db.githubRepository.update({ where: { name }, data: { allowed } });
  await expireRights(lab.db);
  await expireSchedule(lab, name);
}
