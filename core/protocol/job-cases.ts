import * as z from 'zod';
import { outcomeSchema } from '../cases/outcome.ts';
import { caseChangeSchema, changeSchema, explanationSchema } from './result.ts';

/**
 * GET /api/jobs/:id/cases: every selected case of head, and then those that changed and that head
 * lacks, as three columns of one length. While the job runs they hold the outcomes so far, and only
 * the changes of an early regression.
 */
export const caseTableSchema = z.object({
  names: z.array(z.string()),
  outcomes: z.array(outcomeSchema),
  changes: z.array(changeSchema.nullable()),
});
export type CaseTable = z.infer<typeof caseTableSchema>;

export const caseQuerySchema = z.object({ name: z.string().min(1).max(2048) });

/** GET /api/jobs/:id/case?name=NAME: what a job has to say of one case. */
export const jobCaseSchema = z.object({
  /** Null when it simply passed on both sides, or the job is not done. */
  change: caseChangeSchema.nullable(),
  explanation: explanationSchema.omit({ cases: true }).nullable(),
  /** Where head went down in it, or failed it, or else its first line. Read it with `around`. */
  line: z.object({ attemptId: z.string(), offset: z.int() }).nullable(),
});
export type JobCase = z.infer<typeof jobCaseSchema>;
