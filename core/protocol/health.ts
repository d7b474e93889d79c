import * as z from 'zod';

/** From the mildest to the harshest. An agent declares as abilities those that its owner allows. */
export const RECOVERIES = ['reset', 'reboot', 'power-cycle'] as const;
export const recoverySchema = z.enum(RECOVERIES);
export type Recovery = z.infer<typeof recoverySchema>;

/** An ability of the agent: its owner lets the lab repeat cases that take the host down. */
export const RISKS_REBOOTS = 'risks-reboots';

/** It names a step of recovery, and never a command. */
export const checkOrderSchema = z.object({
  id: z.string(),
  deviceId: z.string(),
  recovery: recoverySchema.nullable(),
});
export type CheckOrder = z.infer<typeof checkOrderSchema>;

export const MAX_DETAIL_LENGTH = 1024;

/** PUT /api/checks/:id. An `inconclusive` check could not be done, which says nothing of the GPU. */
export const checkReportSchema = z.object({
  outcome: z.enum(['passed', 'failed', 'inconclusive']),
  detail: z.string().max(MAX_DETAIL_LENGTH),
});
export type CheckReport = z.infer<typeof checkReportSchema>;

export const checkCauseSchema = z.enum(['joined', 'trouble', 'interval', 'quarantine']);
export type CheckCause = z.infer<typeof checkCauseSchema>;

export const checkSchema = z.object({
  at: z.iso.datetime(),
  cause: checkCauseSchema,
  recovery: recoverySchema.nullable(),
  /** Null until the agent reports, which one that rebooted with its host never does. */
  outcome: checkReportSchema.shape.outcome.nullable(),
  detail: z.string(),
});
export type Check = z.infer<typeof checkSchema>;

export const strikeSchema = z.object({
  at: z.iso.datetime(),
  /** It names no case or repository, since all who see the fleet read it. */
  reason: z.string(),
  /** Null for those who may not read the job. */
  jobId: z.string().nullable(),
});
export type Strike = z.infer<typeof strikeSchema>;

export const fitnessSchema = z.object({
  /** An `unchecked` device gets a check before its next task. */
  state: z.enum(['fit', 'unchecked', 'quarantined']),
  quarantine: z
    .object({
      since: z.iso.datetime(),
      reason: z.string(),
      nextTryAt: z.iso.datetime(),
    })
    .nullable(),
  /** Those that still count, and the last few checks. Both are latest first. */
  strikes: z.array(strikeSchema),
  checks: z.array(checkSchema),
  /** The latest of its present quarantine. */
  retrial: z
    .object({
      at: z.iso.datetime(),
      outcome: z.enum(['running', 'passed', 'failed']),
      /** Null for those who may not read the job. */
      jobId: z.string().nullable(),
    })
    .nullable(),
});
export type Fitness = z.infer<typeof fitnessSchema>;
export type FitnessState = Pick<Fitness, 'state' | 'quarantine'>;

export const FIT: Fitness = {
  state: 'fit',
  quarantine: null,
  strikes: [],
  checks: [],
  retrial: null,
};

/** Cases that are kept off a class, as they take it down. DELETE /api/skips/:id lifts one. */
export const classSkipSchema = z.object({
  id: z.string(),
  repository: z.string(),
  class: z.string(),
  /** A case, or a list of ops, as for `-o`. */
  ops: z.string(),
  reason: z.string(),
  /** The one tree that does it. Its jobs are red, and those of other trees run the case. */
  blamedTree: z.string().nullable(),
  at: z.iso.datetime(),
});
export type ClassSkip = z.infer<typeof classSkipSchema>;
