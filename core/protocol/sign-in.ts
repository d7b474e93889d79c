import * as z from 'zod';

/** How long a sign-in link works, and how long the session that any sign-in opens. */
export const LINK_HOURS = 12;
export const SESSION_DAYS = 30;

/** Rights that come from GitHub are asked for again when they are this old. */
export const RECHECK_MINUTES = 5;

/** Every repository, or these. */
const reachSchema = z.union([z.literal('all'), z.array(z.string())]);

export const rightsSchema = z.object({
  read: reachSchema,
  /** Re-run, cancel, approve, acknowledge and bisect. */
  act: reachSchema,
  /** Drain and resume devices. */
  operate: z.boolean(),
});
export type Rights = z.infer<typeof rightsSchema>;

/**
 * GET /api/session, which anyone may call, and the reply to signing in. DELETE /api/session signs
 * out. The session is a cookie that scripts can't read, and a page's own `fetch` needs no header.
 */
export const viewerSchema = z.object({
  /** Null for someone who has not signed in. */
  user: z.object({ name: z.string(), via: z.enum(['token', 'github']) }).nullable(),
  rights: rightsSchema,
  /** Why the user has no rights for now, as when GitHub is down. A token still signs in. */
  problem: z.string().optional(),
  /** Public repositories may be read without signing in. Otherwise all else is answered 401. */
  publicRead: z.boolean(),
  /** A browser that goes to /auth/github?next=PATH comes back to PATH, signed in. */
  githubSignIn: z.boolean(),
});
export type Viewer = z.infer<typeof viewerSchema>;

/** POST /api/session, with an admin or submit token, or with the secret of a link. */
export const signInSchema = z.object({ secret: z.string().trim().min(1).max(512) });

/**
 * POST /api/session/links. The link works once, and gives the rights of the token that asked.
 * Any page of the dashboard takes `#sign-in=SECRET`, posts the secret and drops it from the address.
 * A sign-in with GitHub that fails comes back with `#sign-in-failed=MESSAGE`, URL-encoded.
 */
export const signInLinkSchema = z.object({ secret: z.string(), expiresAt: z.iso.datetime() });
export type SignInLink = z.infer<typeof signInLinkSchema>;
