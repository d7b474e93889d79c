import * as z from 'zod';
import { flag, list, section, text } from '../yaml/values.ts';

/** As it is frozen into a run. The defaults also serve runs that were frozen without it. */
export const noticeSettingsSchema = z.object({
  issues: z.boolean().default(false),
  labels: z.array(z.string()).default([]),
});
export type NoticeSettings = z.infer<typeof noticeSettingsSchema>;

/** The `notices:` section of `vklab.yml`. */
export const notices = section({
  issues: flag.default(false),
  labels: list(text.max(50, "is longer than a label's 50 characters")),
});
