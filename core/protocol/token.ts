import * as z from 'zod';

/**
 * `admin` may do all that a person can, `submit` starts, cancels and reads runs, and `join` only
 * enrols agents. An `agent` token comes from enrolling, and serves that agent's leases alone.
 * `metrics` only reads /metrics.
 */
const TOKEN_KINDS = ['admin', 'submit', 'join', 'agent', 'metrics'] as const;
export const tokenKindSchema = z.enum(TOKEN_KINDS);
export type TokenKind = z.infer<typeof tokenKindSchema>;

/** What a join token gets unless more is asked for. With these it is an invite. */
export const INVITE_LIMITS = { uses: 1, hours: 24 };

/** How the lab's refusal of a revoked agent begins. */
export const AGENT_REVOKED = 'The lab has revoked this agent';

/** POST /api/tokens */
export const tokenRequestSchema = z.object({
  kind: tokenKindSchema.exclude(['agent']),
  name: z.string().trim().min(1).max(128),
  /** For a join token: how many agents it enrols, and for how long. Null is no limit. */
  uses: z.int().min(1).max(1_000_000).nullish(),
  hours: z.number().positive().max(1_000_000).nullish(),
});
export type TokenRequest = z.infer<typeof tokenRequestSchema>;

export const tokenSchema = z.object({
  id: z.string(),
  kind: tokenKindSchema,
  name: z.string(),
  createdAt: z.iso.datetime(),
  builtIn: z.boolean(),
  /** The agent that holds it. */
  agentId: z.string().optional(),
  /** The token that made it, or that enrolled its agent. */
  issuerId: z.string().nullable(),
  expiresAt: z.iso.datetime().nullable(),
  usesLeft: z.int().nullable(),
  state: z.enum(['active', 'expired', 'used', 'revoked']),
});
export type Token = z.infer<typeof tokenSchema>;

/** The reply to POST /api/tokens, and the only time that the secret is shown. */
export const createdTokenSchema = tokenSchema.extend({ token: z.string() });

export const tokenQuerySchema = z.object({ all: z.stringbool().default(false) });

/** An invite that is used up stays listed until it expires, so that its maker sees that it was. */
export const isListed = ({ state }: Token): boolean => state === 'active' || state === 'used';

/** GET /api/tokens: those that are listed, or `all`. DELETE /api/tokens/:id revokes one. */
export const tokenListSchema = z.object({ tokens: z.array(tokenSchema) });
