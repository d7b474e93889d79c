import type { RunItem, RunList, RunQuery } from '../../core/protocol/run-list.ts';
import { type AllowedRepositories, within } from '../identity/rights.ts';
import { HEADING_PARTS, headingOf } from '../runs/describe.ts';
import type { Database } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { pageAfter, pageOf } from '../store/paging.ts';

export async function listRuns(
  db: Database,
  reach: AllowedRepositories,
  query: RunQuery,
): Promise<RunList> {
  const { where, ...page } = pageAfter(query);
  const rows = await db.run.findMany({
    where: { AND: [where, { repositoryName: within(reach) }, filterOf(query), searchFor(query.q)] },
    ...HEADING_PARTS,
    ...page,
  });
  const { items, next } = pageOf(rows, query);
  const counts = await db.job.groupBy({
    by: ['runId', 'verdict'],
    where: { runId: { in: items.map(({ id }) => id) } },
    _count: true,
  });
  const runs = items.map((run): RunItem => {
    const tally = { pass: 0, regression: 0, unjudged: 0, open: 0 };
    for (const { runId, verdict, _count } of counts) {
      if (runId === run.id) tally[verdict ?? 'open'] = _count;
    }
    return { ...headingOf(run), tally };
  });
  return { runs, next };
}

function filterOf(query: RunQuery): Prisma.RunWhereInput {
  const { id, repository, pull, branch, commit, author, verdict, state, trigger } = query;
  return {
    ...(id && withId(id)),
    repositoryName: repository,
    pull,
    branch: branch ? like('equals', branch) : undefined,
    commit: commit ? like('startsWith', commit) : undefined,
    author: author ? like('equals', author) : undefined,
    verdict,
    state: state === 'awaiting-approval' ? 'awaitingApproval' : state,
    trigger,
  };
}

function withId(text: string): Prisma.RunWhereInput {
  const ends = [{ id: like('startsWith', text) }, { id: like('endsWith', text) }];
  return { OR: [...ends, { jobs: { some: { id: text.toLowerCase() } } }] };
}

function searchFor(text: string | undefined): Prisma.RunWhereInput {
  if (!text) return {};
  const [, hash, digits] = /^(#?)(\d{1,9})$/.exec(text) ?? [];
  const pulls = digits ? [{ pull: Number(digits) }] : [];
  if (hash) return { OR: pulls };
  const part = like('contains', text);
  const commit = like('startsWith', text);
  return {
    OR: [...pulls, { id: text }, { commit }, { branch: part }, { author: part }, { title: part }],
  };
}

/** Prisma hands the text to ILIKE as it is, where `_` and `%` would match anything. */
function like(
  how: 'equals' | 'startsWith' | 'endsWith' | 'contains',
  text: string,
): Prisma.StringFilter {
  return { [how]: text.replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' };
}
