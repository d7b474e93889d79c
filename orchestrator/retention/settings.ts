import type { z } from 'zod';
import { daysSchema } from '../../core/retention.ts';

/** Null keeps a thing for good. */
export interface RetentionSettings {
  logDays: number | null;
  runDays: number | null;
}

export const RETENTION_VARIABLES = {
  VKLAB_KEEP_LOG_DAYS: daysSchema.default(30),
  VKLAB_KEEP_RUN_DAYS: daysSchema.default(365),
};

export function retentionSettingsOf(
  given: z.infer<z.ZodObject<typeof RETENTION_VARIABLES>>,
): RetentionSettings {
  return { logDays: given.VKLAB_KEEP_LOG_DAYS, runDays: given.VKLAB_KEEP_RUN_DAYS };
}
