import { isFatal } from '../../core/cases/outcome.ts';
import { isCaseEvidence } from '../../core/engine/evidence.ts';
import { admissible } from '../../core/engine/judge/job-ledgers.ts';
import { fatalCaseLine } from '../../core/engine/process/log-lines.ts';
import type { CaseTable, JobCase } from '../../core/protocol/job-cases.ts';
import {
  type Change,
  caseChangeSchema,
  changeSchema,
  type Explanation,
  jobResultSchema,
} from '../../core/protocol/result.ts';
import { outcomesOf } from '../../core/suites/judge.ts';
import { type Evidence, jobSpecSchema } from '../../core/suites/schemas.ts';
import type { Lab } from '../lab.ts';
import { earlyResultOf, TASK_PARTS } from '../runs/describe.ts';
import type { Database } from '../store/database.ts';
import { loadEvidence, type StoredEvidence } from '../store/evidence.ts';
import type { Attempt } from '../store/generated/client.ts';
import { findUncolouredLine } from '../store/log-reading.ts';
import { partOfResult } from '../store/results.ts';

/** Of each slice, the attempt that was kept, or else the latest that got anywhere. */
function latestAttempts(db: Database, jobId: string): Promise<Attempt[]> {
  return db.attempt.findMany({
    where: {
      task: { jobId },
      isAside: false,
      OR: [{ logBytes: { gt: 0 } }, { evidenceBytes: { gt: 0 } }],
    },
    orderBy: [{ task: { slice: 'asc' } }, { isKept: 'desc' }, { fence: 'desc' }],
    distinct: 'taskId',
  });
}

export async function caseTableOf(db: Database, jobId: string): Promise<CaseTable> {
  const job = await db.job.findUniqueOrThrow({ where: { id: jobId }, select: { spec: true } });
  const cases = outcomesOf(jobSpecSchema.parse(job.spec), await evidenceOfHead(db, jobId));
  const changes = await changesOf(db, jobId);
  const listed = new Set(cases.map(({ name }) => name));
  // A failure links here for its other cases, and head may have removed them.
  const unlisted = [...changes.keys()].filter((name) => !listed.has(name));
  const rows = [...cases, ...unlisted.map((name) => ({ name, outcome: 'not-run' as const }))];
  return {
    names: rows.map(({ name }) => name),
    outcomes: rows.map(({ outcome }) => outcome),
    changes: rows.map(({ name }) => changes.get(name) ?? null),
  };
}

async function changesOf(db: Database, jobId: string): Promise<Map<string, Change>> {
  const early = await earlyExplanationsOf(db, jobId);
  const rows = early
    ? early.flatMap(({ cases, change }) => (change ? cases.map((name) => ({ name, change })) : []))
    : await db.caseChange.findMany({ where: { jobId }, select: { name: true, change: true } });
  return new Map(rows.map(({ name, change }) => [name, changeSchema.parse(change)]));
}

/** Those of the regression that a job has confirmed before its end, if it has. */
async function earlyExplanationsOf(db: Database, id: string): Promise<Explanation[] | undefined> {
  const job = await db.job.findUnique({
    where: { id, verdict: null },
    omit: { result: true },
    include: { tasks: TASK_PARTS },
  });
  return job ? earlyResultOf(job)?.explanations : undefined;
}

/** The slices' evidence as if of one. Most of the work is in the lists of cases, which they repeat. */
async function evidenceOfHead(db: Database, jobId: string): Promise<Evidence[]> {
  const lists = new Set<string>();
  const isNeeded = (item: StoredEvidence): boolean => {
    if (item.type !== 'listing') return ['trials', 'incident', 'end'].includes(item.type);
    if (item.side === 'base' || lists.has(item.caseList)) return false;
    lists.add(item.caseList);
    return true;
  };
  const slices: Evidence[][] = [];
  for (const { id } of await latestAttempts(db, jobId)) {
    const evidence = await loadEvidence(db, id, isNeeded);
    slices.push(admissible(evidence.filter(isCaseEvidence)));
  }
  return slices.flat().filter(({ type }) => type !== 'end');
}

export async function describeCase(lab: Lab, jobId: string, name: string): Promise<JobCase> {
  const row = await lab.db.caseChange.findFirst({ where: { jobId, name } });
  const explained = await (row
    ? partOfResult(lab.db, jobId, 'explanations')
    : earlyExplanationsOf(lab.db, jobId));
  const explanations = jobResultSchema.shape.explanations.parse(explained ?? []);
  const change = row && caseChangeSchema.parse({ ...row, ...(row.details as object) });
  const mayHaveDied = !change || (change.head !== null && isFatal(change.head.outcome));
  return {
    change,
    explanation: explanations.find(({ cases }) => cases.includes(name)) ?? null,
    line: await lineOf(lab, jobId, name, mayHaveDied),
  };
}

/** Where head went down in the case, or else a line that shows it failing, or else its first. */
async function lineOf(
  { db, files }: Lab,
  jobId: string,
  name: string,
  mayHaveDied: boolean,
): Promise<JobCase['line']> {
  const attempts = await latestAttempts(db, jobId);
  async function firstWith(text: string): Promise<JobCase['line']> {
    for (const attempt of attempts) {
      const offset = await findUncolouredLine(files, attempt, text);
      if (offset !== null) return { attemptId: attempt.id, offset };
    }
    return null;
  }
  const death = mayHaveDied && (await firstWith(fatalCaseLine('head', name)));
  if (death) return death;
  const marks = await db.logMark.findMany({
    where: { attemptId: { in: attempts.map(({ id }) => id) } },
    orderBy: { offset: 'asc' },
  });
  const mark = marks.find(({ text }) => text.includes(` ${name}`));
  if (mark) return { attemptId: mark.attemptId, offset: mark.offset };
  // A case that printed nothing may be named only in a command.
  return (await firstWith(` ${name}`)) ?? firstWith(name);
}
