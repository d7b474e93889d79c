import * as z from 'zod';
import type { Lab } from '../lab.ts';
import { CANCELLABLE, cancelRun } from '../runs/finish.ts';
import type { Database } from '../store/database.ts';
import { Prisma, type Subject } from '../store/generated/client.ts';

// A subject is a pull request or a branch that the lab watches. Each time that the lab takes up one
// of its commits, it adds a report: a run, or the reason why there is none.

/** Why a report has no run. */
export const problemSchema = z.object({
  message: z.string(),
  inHead: z.boolean(),
  retrying: z.boolean().optional(),
});

/** The reports that have checks on GitHub. An experiment has only its part of the comment. */
export const CHECKED = { experiment: { equals: Prisma.DbNull } } satisfies Prisma.ReportWhereInput;

const WITH_RUN = { run: { select: { state: true, config: true } } } as const;
type ReportWithRun = Prisma.ReportGetPayload<{ include: typeof WITH_RUN }>;

export function subjectNamed(
  db: Database,
  repositoryName: string,
  name: string,
  pull: number | null,
): Promise<Subject> {
  const key = { repositoryName, name };
  return db.subject.upsert({
    where: { repositoryName_name: key },
    create: { ...key, pull },
    update: {},
  });
}

/** The report whose checks count. */
export function currentReport(db: Database, { id }: Subject): Promise<ReportWithRun | null> {
  return db.report.findFirst({
    where: { subjectId: id, ...CHECKED },
    orderBy: { id: 'desc' },
    include: WITH_RUN,
  });
}

export function isOver({ run }: ReportWithRun): boolean {
  return !run || !CANCELLABLE.includes(run.state);
}

export async function cancelRuns(
  lab: Lab,
  { id }: Subject,
  which: Prisma.ReportWhereInput = {},
): Promise<void> {
  const runs = await lab.db.run.findMany({
    where: { state: { in: CANCELLABLE }, report: { subjectId: id, ...which } },
    select: { id: true },
  });
  for (const run of runs) await cancelRun(lab, run.id);
}

/** Saves the changes, cancels the runs that are out of date, and marks the subject for publishing. */
export async function updateSubject(
  lab: Lab,
  subject: Subject,
  changes: Prisma.SubjectUpdateInput = {},
): Promise<void> {
  const { db } = lab;
  const current = await currentReport(db, subject);
  const replaced = current && {
    OR: [{ sha: { not: current.sha } }, { ...CHECKED, id: { not: current.id } }],
  };
  if (changes.closed) await cancelRuns(lab, subject);
  else if (replaced) await cancelRuns(lab, subject, replaced);
  await db.subject.update({
    where: { id: subject.id },
    data: { ...changes, revision: { increment: 1 } },
  });
}
