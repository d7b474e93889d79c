import * as z from 'zod';
import { nextPageSchema, pageQuerySchema } from './http.ts';

export const actionSchema = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  /** A login on GitHub, or the name of a token. */
  by: z.string(),
  via: z.enum(['token', 'github']),
  /** Such as `rerun`, `cancel`, `approve` or `drain`. */
  action: z.string(),
  /** Null for what concerns the whole lab. */
  repository: z.string().nullable(),
  /** The id of what was acted on. */
  subject: z.string().nullable(),
  /** What that is, and what people call it. Null if it is gone, or not for the caller to see. */
  about: z
    .object({
      kind: z.enum(['run', 'regression', 'bisection', 'skip', 'agent', 'token']),
      name: z.string(),
    })
    .nullable(),
  /** Ends with the reason, if the action was refused. */
  detail: z.string().nullable(),
  /** The reply's HTTP status. From 400 up the action was refused, and null means it never ended. */
  status: z.int().nullable(),
});
export type Action = z.infer<typeof actionSchema>;

/** GET /api/actions: the record, of those repositories that the caller may act on. */
export const actionQuerySchema = pageQuerySchema.extend({
  subject: z.string().max(256).optional(),
});
export type ActionQuery = z.infer<typeof actionQuerySchema>;

export const actionListSchema = z.object({ actions: z.array(actionSchema), next: nextPageSchema });
export type ActionList = z.infer<typeof actionListSchema>;
