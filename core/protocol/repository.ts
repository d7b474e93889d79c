import * as z from 'zod';
import { objectIdSchema } from './job.ts';
import { verdictSchema } from './result.ts';

export const repositorySchema = z.object({
  name: z.string(),
  /** What it was called before. Routes take these too, until another repository has the name. */
  formerNames: z.array(z.string()),
  /** Its page on GitHub, under which are `/pull/N` and `/commit/SHA`. Null without the App. */
  url: z.string().nullable(),
  defaultBranch: z.string().nullable(),
  /** Anyone may read it. */
  public: z.boolean(),
  lastRunAt: z.iso.datetime().nullable(),
});
export type Repository = z.infer<typeof repositorySchema>;

/** GET /api/repositories: those that the caller may read, the one with the latest run first. */
export const repositoryListSchema = z.object({ repositories: z.array(repositorySchema) });

/**
 * How a target fared when a night or a push to the default branch last ran it. A push that broke
 * cases stands until later pushes have fixed them, or until a night has judged them all.
 */
export const targetStatusSchema = z.object({
  name: z.string(),
  verdict: verdictSchema,
  runId: z.string(),
  trigger: z.enum(['nightly', 'push']),
  at: z.iso.datetime(),
  /** The regression is that head does not compile. */
  failsToBuild: z.boolean().optional(),
});
export type TargetStatus = z.infer<typeof targetStatusSchema>;

/** A night that owed a result and left none in history. A null part stands for any. */
export const lapseSchema = z.object({
  status: z.enum(['unjudged', 'cancelled', 'overdue']),
  why: z.string(),
  runId: z.string().nullable(),
  target: z.string().nullable(),
  lineage: z.string().nullable(),
  suite: z.string().nullable(),
  /** Only a night that began later makes up for it. */
  until: z.iso.datetime(),
});
export type MissedNight = z.infer<typeof lapseSchema>;

/** A target's health, the gravest first. */
export const CONDITIONS = [
  'does-not-build',
  'regression',
  'acknowledged',
  'failing',
  'seems-slower',
  'cancelled',
  'unjudged',
  'overdue',
  'partial',
  'healthy',
  'away',
] as const;
export type Condition = (typeof CONDITIONS)[number];

/**
 * GET /api/repositories/:name/targets.
 * GET /api/repositories/:name/targets/:target/badge.svg draws its health, or "no runs".
 */
export const targetListSchema = z.object({
  targets: z.array(targetStatusSchema.extend({ health: z.enum(CONDITIONS) })),
  lapses: z.array(lapseSchema),
  /** When the last night began that ran every target of the config. */
  lastFullNightAt: z.iso.datetime().nullable(),
  /** The names of those targets. */
  configuredTargets: z.array(z.string()).nullable(),
});
export type TargetList = z.infer<typeof targetListSchema>;

/**
 * GET /api/repositories/:name/commits: some of the latest commits that the lab holds with all
 * their history, which an uploaded pack can leave out.
 */
export const knownCommitsSchema = z.object({ commits: z.array(objectIdSchema) });

/** PUT /api/repositories/:name/remote: where a lab with no GitHub App fetches commits from. */
export const remoteRequestSchema = z.object({
  url: z
    .string()
    .trim()
    .max(2048)
    .regex(
      /^((https?|ssh|git|file):\/\/[^\s-]|\w[\w.-]*@\w[\w.-]*:|\/)[^\p{Cc}]*$/u,
      "must be a git URL, or an absolute path on the lab's machine",
    ),
  /** The one that nights follow. Without it, the remote's default branch. */
  branch: z.string().trim().min(1).max(200).optional(),
});
export type RemoteRequest = z.infer<typeof remoteRequestSchema>;

/** The reply to that. The URL is without its credentials. */
export const remoteSchema = z.object({ url: z.string(), branch: z.string() });
export type Remote = z.infer<typeof remoteSchema>;
