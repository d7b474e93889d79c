import { labelFailureLines } from '../../core/diagnosis/failure-lines.ts';
import { groupBy } from '../../core/group-by.ts';
import {
  type LogLine,
  type LogMarks,
  logMarksSchema,
  MARKS_PER_KIND,
} from '../../core/protocol/log.ts';
import type { Transaction } from './database.ts';
import { storable } from './storable-json.ts';

const MAX_MARK_LENGTH = 1000;

/** Notes the lines that matter as they arrive, so that no reader has to go through the log. */
export async function storeMarks(
  tx: Transaction,
  attemptId: string,
  lines: LogLine[],
): Promise<void> {
  const marks = labelFailureLines(lines).flatMap(({ offset, text, kind }) =>
    kind ? [{ attemptId, offset, kind, text: text.slice(0, MAX_MARK_LENGTH) }] : [],
  );
  for (const [kind, found] of groupBy(marks, (mark) => mark.kind)) {
    const room = MARKS_PER_KIND - (await tx.logMark.count({ where: { attemptId, kind } }));
    if (room > 0) await tx.logMark.createMany({ data: storable(found.slice(0, room)) });
  }
}

export async function readMarks(db: Transaction, attemptId: string): Promise<LogMarks> {
  const marks = await db.logMark.findMany({ where: { attemptId }, orderBy: { offset: 'asc' } });
  return logMarksSchema.parse({ marks });
}
