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

/** A shorter number would find commits by chance. */
const SHORTEST_COMMIT = 4;

function searchFor(text = ''): Prisma.RunWhereInput {
  return { AND: [...new Set(text.match(/\S+/g))].map(fitsWord) };
}

function fitsWord(word: string): Prisma.RunWhereInput {
  const [, hash, digits] = /^(#?)(\d{1,9})$/.exec(word) ?? [];
  const pulls = digits ? [{ pull: Number(digits) }] : [];
  if (hash) return { OR: pulls };
  const commits = word.length < SHORTEST_COMMIT ? [] : [{ commit: like('startsWith', word) }];
  const part = like('contains', word);
  // Part of a name is another person's name.
  const authors = [
    like('equals', word),
    like('startsWith', `${word} `),
    like('endsWith', ` ${word}`),
    like('contains', ` ${word} `),
  ].map((author) => ({ author }));
  return {
    OR: [...pulls, ...commits, ...authors, { id: word }, { branch: part }, { title: part }],
  };
}

/** Prisma hands the text to ILIKE as it is, where `_` and `%` would match anything. */
function like(
  how: 'equals' | 'startsWith' | 'endsWith' | 'contains',
  text: string,
): Prisma.StringFilter {
  return { [how]: text.replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' };
}
