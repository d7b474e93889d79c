import * as z from 'zod';

/** POST /api/github/setup */
export const setupRequestSchema = z.object({
  /** The App's owner. Without it, that is whoever opens the link. */
  organisation: z
    .string()
    .regex(/^[A-Za-z\d][\w-]{0,99}$/, "must be an organisation's name on GitHub")
    .optional(),
  /** Make a new App although the lab has one. */
  replace: z.boolean().default(false),
});
export type SetupRequest = z.infer<typeof setupRequestSchema>;

export const setupLinkSchema = z.object({
  /** To be opened in a browser, at any address of the lab. It makes one App. */
  path: z.string(),
  /** Null when GitHub can't reach the lab, which then only polls. */
  publicUrl: z.string().nullable(),
  expiresAt: z.iso.datetime(),
});
export type SetupLink = z.infer<typeof setupLinkSchema>;

/** The reply to PUT /api/github/repositories/:name, which has the lab serve it. DELETE ends that. */
export const appRepositorySchema = z.object({
  name: z.string(),
  /** The App can reach it. */
  installed: z.boolean(),
  /** It is installed and an admin has named it, so it gets checks and its people get rights. */
  served: z.boolean(),
});
export type AppRepository = z.infer<typeof appRepositorySchema>;

/** GET /api/github/repositories, which asks GitHub. */
export const appRepositoryListSchema = z.object({ repositories: z.array(appRepositorySchema) });

export const allowCommand = (name: string): string => `vklab github allow ${name}`;
