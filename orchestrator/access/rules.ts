import type { Rights } from '../../core/protocol/sign-in.ts';
import type { TokenKind } from '../../core/protocol/token.ts';
import { currentName } from '../repositories/renames.ts';
import type { Database } from '../store/database.ts';

/** How to tell from a route's path which repository it is about. */
export interface RepositoryScope {
  /** What the path names, for the message when there is none. */
  what: string;
  parameter: 'id' | 'name';
  repositoryOf: (db: Database, id: string) => Promise<string | undefined>;
}

/** Who may call a route: anyone, the holders of some kinds of token, or those with a right. */
export type AllowedCallers =
  'public' | readonly TokenKind[] | { right: keyof Rights; scope?: RepositoryScope };

/** A route's `config`. */
export interface AccessRule {
  access: AllowedCallers;
  /** The name under which each call is put on record. */
  action?: string;
  /** The route itself refuses a join token that is used up or has expired. */
  checksJoinLimits?: true;
}

declare module 'fastify' {
  /** Nobody may call a route that has no rule. */
  interface FastifyContextConfig extends Partial<AccessRule> {}
}

export const PUBLIC = { access: 'public' } as const;
export const ADMINS = { access: ['admin'] } as const;
export const SUBMITTERS = { access: ['admin', 'submit'] } as const;
export const JOINERS = { access: ['admin', 'join'] } as const;
export const MONITORS = { access: ['admin', 'metrics'] } as const;
export const AGENTS = { access: ['agent'] } as const;

/** For a route that spans repositories. It must narrow its queries with `within`. */
export const READERS: AccessRule = { access: { right: 'read' } };

/** Likewise, for those who may act on some repository. */
export const WRITERS: AccessRule = { access: { right: 'act' } };

/** For those who may read the repository. To all others the thing does not exist. */
export function reading(scope: RepositoryScope): AccessRule {
  return { access: { right: 'read', scope } };
}

/** For those who may act on the repository. Each call is put on record as `action`. */
export function acting(action: string, scope: RepositoryScope): AccessRule {
  return { access: { right: 'act', scope }, action };
}

/** For admins alone. Each call is put on record as `action`. */
export function administering(action: string): AccessRule {
  return { ...ADMINS, action };
}

/** For those who may drain devices. Each call is put on record as `action`. */
export function operating(action: string): AccessRule {
  return { access: { right: 'operate' }, action };
}

/** The scope of a route whose `:id` names a row. */
export function scopeOf(
  what: string,
  find: (db: Database, id: string) => Promise<{ repositoryName: string } | null>,
): RepositoryScope {
  const repositoryOf: RepositoryScope['repositoryOf'] = async (db, id) =>
    (await find(db, id))?.repositoryName;
  return { what, parameter: 'id', repositoryOf };
}

const select = { repositoryName: true } as const;

export const OF_RUN = scopeOf('run', (db, id) => db.run.findUnique({ where: { id }, select }));

export const OF_JOB = scopeOf('job', (db, id) =>
  db.run.findFirst({ where: { jobs: { some: { id } } }, select }),
);

/** The scope of a route under /api/repositories/:name. */
export const OF_REPOSITORY: RepositoryScope = {
  what: 'repository',
  parameter: 'name',
  repositoryOf: currentName,
};
