import type { Action } from '../../core/protocol/audit.ts';
import { sideSchema } from '../../core/protocol/job.ts';
import { count } from '../../core/text-format.ts';
import { type AllowedRepositories, within } from '../identity/rights.ts';
import type { Database } from '../store/database.ts';

type Subject = NonNullable<Action['about']>;

/** Names the things with these ids. A refused caller chose the id, so it may be of any kind. */
export async function subjectsOf(
  db: Database,
  reach: AllowedRepositories,
  ids: string[],
): Promise<Map<string, Subject>> {
  const among = { id: { in: ids } };
  const where = { ...among, repositoryName: within(reach) };
  const named = { where: among, select: { id: true, name: true } };
  const [runs, regressions, bisections, skips, agents, tokens] = await Promise.all([
    db.run.findMany({ where, select: { id: true, title: true, branch: true, head: true } }),
    db.regression.findMany({ where, select: { id: true, title: true } }),
    db.bisection.findMany({ where, select: { id: true, commits: true } }),
    db.classSkip.findMany({ where, select: { id: true, ops: true } }),
    db.agent.findMany(named),
    reach === 'all' ? db.token.findMany(named) : [],
  ]);
  const subjects = new Map<string, Subject>();
  const add = (kind: Subject['kind'], id: string, name: string) => subjects.set(id, { kind, name });
  for (const { id, title, branch, head } of runs) {
    add('run', id, title || branch || sideSchema.parse(head).label);
  }
  for (const { id, title } of regressions) add('regression', id, title.replaceAll('`', ''));
  for (const { id, commits } of bisections) add('bisection', id, count(commits, 'commit'));
  for (const { id, ops } of skips) add('skip', id, ops);
  for (const { id, name } of agents) add('agent', id, name);
  for (const { id, name } of tokens) add('token', id, name);
  return subjects;
}
