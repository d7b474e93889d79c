import type { Problem } from '../../core/github/report.ts';
import type { Access } from '../github-client/client.ts';
import type { Lab } from '../lab.ts';
import type { Report } from '../store/generated/client.ts';
import { storable } from '../store/storable.ts';
import { problemSchema } from './publishing/describe-report.ts';
import { currentReport, subjectNamed, tidy } from './watched-refs.ts';

export function isDelayed({ problem }: Report): boolean {
  return problemSchema.safeParse(problem).data?.retrying ?? false;
}

/** Says why a pull request has no run yet. Its required check would otherwise just be missing. */
export async function reportDelay(
  lab: Lab,
  access: Access,
  number: number,
  reason: string,
): Promise<void> {
  const { data: pull } = await access.rest.pulls.get({ ...access.where, pull_number: number });
  const subject = await subjectNamed(lab.db, access.name, `pull/${number}`, number);
  const commit = { sha: pull.head.sha, baseBranch: pull.base.ref };
  const current = await currentReport(lab.db, subject);
  if (current?.sha === commit.sha && current.baseBranch === commit.baseBranch) return;
  const message = `The lab has a fault, and goes on trying. ${reason}`;
  const problem = { message, inHead: false, retrying: true } satisfies Problem;
  const createdAt = new Date(lab.github.now());
  await lab.db.report.create({
    data: { subjectId: subject.id, createdAt, ...storable({ ...commit, problem }) },
  });
  await tidy(lab, subject);
}
