import * as z from 'zod';

const repository = z.string();

/**
 * GET /api/events is a stream of server-sent events with no names, each the JSON of one hint that
 * something is worth reading again. Nothing is replayed: after a reconnect, read everything again.
 * An agent falls silent with no hint, so a page that shows the fleet also reads it now and then.
 */
export const hintSchema = z.discriminatedUnion('topic', [
  /** A run is new, or it or one of its jobs changed state. So did the queue and the fleet's load. */
  z.object({ topic: z.literal('run'), repository, runId: z.string() }),
  /** A running job has new progress, log or cases. */
  z.object({ topic: z.literal('job'), repository, runId: z.string(), jobId: z.string() }),
  /** Someone acted on something of the repository's, such as a regression. */
  z.object({ topic: z.literal('repository'), repository }),
  z.object({ topic: z.literal('fleet') }),
]);
export type ChangeHint = z.infer<typeof hintSchema>;
