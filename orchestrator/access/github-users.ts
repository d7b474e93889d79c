import { messageOf } from '../../core/errors.ts';
import { RECHECK_MINUTES } from '../../core/protocol/sign-in.ts';
import { permissionOf, type UserPermission } from '../github/permissions.ts';
import { statusOf } from '../github-client/backoff.ts';
import type { Caller } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import type { Person } from '../store/generated/client.ts';

/** GitHub is down, so a person who has signed in can be given no rights. */
export class RightsUnknown extends RequestRefusal {
  readonly login: string;

  constructor(login: string, cause: unknown) {
    super(503, `GitHub could not be asked for your rights: ${messageOf(cause)}`);
    this.login = login;
  }
}

/** Someone who signed in with GitHub, whose rights are asked for again after `RECHECK_MINUTES`. */
export async function personOf(lab: Lab, id: bigint): Promise<Caller> {
  const known = await lab.db.person.findUniqueOrThrow({ where: { id } });
  const isFresh = lab.github.now() - known.checkedAt.getTime() < RECHECK_MINUTES * 60_000;
  return callerFor(isFresh ? known : await checkPerson(lab, known));
}

export function callerFor({ login, reads, writes }: Person): Caller {
  const rights = { read: reads, act: writes, operate: writes.length > 0 };
  return { name: login, via: 'github', kind: null, tokenId: null, agentId: null, rights };
}

/** Asks GitHub what someone may do in each of the lab's repositories, and notes it. */
export async function checkPerson(
  lab: Lab,
  { id, login }: Pick<Person, 'id' | 'login'>,
): Promise<Person> {
  const { db, github } = lab;
  const found = { login, reads: [] as string[], writes: [] as string[] };
  for (const repository of await db.githubRepository.findMany({ where: github.served })) {
    const grant = await github
      .repositoryClient(repository)
      .then((access) => permissionOf(access, login))
      .catch((error: unknown) => grantAfter(lab, repository.name, login, error));
    // A login that was given up may since have gone to someone else.
    if (grant.userId !== undefined && BigInt(grant.userId) !== id) continue;
    // All of GitHub can read a public repository, and that must not open a lab that is not public.
    const reads = repository.private ? grant.level !== 'none' : grant.level === 'triage';
    if (reads || grant.level === 'write') found.reads.push(repository.name);
    if (grant.level === 'write') found.writes.push(repository.name);
  }
  const data = { ...found, checkedAt: new Date(github.now()) };
  return db.person.upsert({ where: { id }, create: { id, ...data }, update: data });
}

/** A repository that refuses the App gives no rights, and must not take away those in the others. */
function grantAfter(
  { log }: Lab,
  repository: string,
  login: string,
  error: unknown,
): UserPermission {
  if ((statusOf(error) ?? 500) < 500) {
    log.warn({ repository, reason: messageOf(error) }, "GitHub would not tell a person's rights");
    return { level: 'none', userId: undefined };
  }
  throw new RightsUnknown(login, error);
}
