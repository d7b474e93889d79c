import * as z from 'zod';

/** The body of every refusal. `message` is written for a person. */
export const problemSchema = z.object({ message: z.string() });

/** The longest reason that an agent may give for giving up a task or a build. */
export const MAX_REASON_LENGTH = 4096;

/** The lab's version, in each of its replies. */
export const VERSION_HEADER = 'vklab-version';

/** The lab serves the agent of its own version, so this also works for an agent that is too new. */
export const HOW_TO_UPDATE =
  "To give this machine the lab's version of the agent, paste the command that `vklab invite --update` prints.";

/** A list comes newest first. `before` is the `next` of the page that came before. */
export const pageQuerySchema = z.object({
  before: z.uuid("must be a page's `next`").optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});
export type PageQuery = z.infer<typeof pageQuerySchema>;

/** Null on the last page. */
export const nextPageSchema = z.string().nullable();
