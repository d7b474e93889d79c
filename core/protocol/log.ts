import * as z from 'zod';
import { FAILURE_KINDS } from '../diagnosis/finding.ts';

const offset = z.coerce.number().int().nonnegative().optional();

/**
 * GET /api/jobs/:id/logs/:attempt, where the attempt is one of the job's `timeline`. Offsets are in
 * bytes. With none of the three, the window is the log's end.
 */
export const logQuerySchema = z.object({
  /** The window begins here: a window's `to` gives the next one, and follows a growing log. */
  from: offset,
  /** It ends here: a window's `from` gives the one before. */
  before: offset,
  /** It has the line at this offset in its middle. */
  around: offset,
  bytes: z.coerce
    .number()
    .int()
    .min(1024)
    .max(2 ** 20)
    .default(2 ** 16),
});
export type LogQuery = z.infer<typeof logQuerySchema>;

export const logLineSchema = z.object({
  offset: z.int(),
  /** Without colour codes or its ending. */
  text: z.string(),
  /** The kind of failure that the line shows, if it is one that matters. */
  kind: z.enum(FAILURE_KINDS).optional(),
});
export type LogLine = z.infer<typeof logLineSchema>;

/** Whole lines, but that one longer than the window comes in pieces. */
export const logWindowSchema = z.object({
  lines: z.array(logLineSchema),
  from: z.int(),
  to: z.int(),
  size: z.int(),
  /** The log may still grow. */
  live: z.boolean(),
});
export type LogWindow = z.infer<typeof logWindowSchema>;

/** So that a flood of wrong results hides no crash. */
export const MARKS_PER_KIND = 100;

/** GET /api/jobs/:id/logs/:attempt/marks: the first lines that matter of each kind, in order. */
export const logMarksSchema = z.object({ marks: z.array(logLineSchema.required()) });
export type LogMarks = z.infer<typeof logMarksSchema>;

/** GET /api/jobs/:id/logs/:attempt/find: the next line that holds this very text. */
export const logSearchSchema = z.object({ text: z.string().min(1).max(2048), from: offset });
export const logMatchSchema = z.object({ offset: z.int().nullable() });
