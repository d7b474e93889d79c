import * as z from 'zod';
import { daysSchema } from '../../core/retention.ts';

/** Null keeps a thing for good. */
export interface RetentionSettings {
  logDays: number | null;
  runDays: number | null;
  /** Shared bundles go when they were not used for so long, or take more room than this. */
  bundleDays: number | null;
  bundleBytes: number;
}

export const RETENTION_VARIABLES = {
  VKLAB_KEEP_LOG_DAYS: daysSchema.default(30),
  VKLAB_KEEP_RUN_DAYS: daysSchema.default(365),
  VKLAB_KEEP_BUNDLE_DAYS: daysSchema.default(14),
  VKLAB_KEEP_BUNDLE_GIB: z.coerce
    .number({ error: 'must be a number above 0' })
    .positive()
    .default(20),
};

export function retentionSettingsOf(
  given: z.infer<z.ZodObject<typeof RETENTION_VARIABLES>>,
): RetentionSettings {
  return {
    logDays: given.VKLAB_KEEP_LOG_DAYS,
    runDays: given.VKLAB_KEEP_RUN_DAYS,
    bundleDays: given.VKLAB_KEEP_BUNDLE_DAYS,
    bundleBytes: given.VKLAB_KEEP_BUNDLE_GIB * 2 ** 30,
  };
}
