import { z } from 'zod';
import { sideNameSchema } from '../../protocol/job.ts';

/** The cases of one side, in the program's order and with its repeats. */
const listingSchema = z.object({
  type: z.literal('listing'),
  side: sideNameSchema,
  cases: z.array(z.string()),
});

export const OPS_EVIDENCE = [listingSchema] as const;
