import * as z from 'zod';

const names = z.array(z.string().max(200)).max(10_000);

/** What a change does on one GPU, as the traces of the two sides show it. */
export const impactSchema = z.object({
  /** How many of base's cases ask something else of the GPU on head, by op, the most first. */
  ops: z.array(z.object({ op: z.string(), cases: z.int() })),
  /** Why other cases may be affected too. Null where the traces show all. */
  wideningReason: z.string().nullable(),
  /** By ggml's names. The first two hold those that are new or whose code or constants changed. */
  pipelines: z.object({
    ran: names,
    untested: names,
    /** Base dispatches them for some case, and head for none. */
    dropped: names,
  }),
});
export type Impact = z.infer<typeof impactSchema>;
