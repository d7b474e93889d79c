import * as z from 'zod';
import { stepSchema } from '../../protocol/bisection.ts';
import { symptomSchema } from '../../protocol/blame.ts';

/**
 * A symptom and its size: the share of runs that go wrong, or for a slowdown the ratio of times. In
 * one bisection no two have the same name.
 */
export const measuredSymptomSchema = symptomSchema.extend({ size: z.number() });
export type MeasuredSymptom = z.infer<typeof measuredSymptomSchema>;

/** Two commits to compare on one device. */
export const trialSchema = z.object({
  purpose: stepSchema.shape.purpose,
  base: z.string(),
  head: z.string(),
  names: z.array(z.string()),
  /** How often each side runs each case, at the least. */
  repeats: z.int(),
});
export type BisectTrial = z.infer<typeof trialSchema>;

export const readingSchema = z.object({
  /**
   * Head is `worse` than base beyond chance. It is `suspect` if it went wrong, or was timed, and
   * that proves nothing. `base-too` means that base has the symptom itself.
   */
  sign: z.enum(['worse', 'suspect', 'fine', 'base-too', 'unclear']),
  /** Measured like a symptom's size. It is base's under `base-too`, and else head's. */
  size: z.number(),
  /** Whether head's failures were all crashes and hangs, or none was. Absent if neither holds. */
  fatal: z.boolean().optional(),
});
export type TrialReading = z.infer<typeof readingSchema>;

export const observationSchema = z.object({
  /** By the symptom's name. */
  readings: z.record(z.string(), readingSchema),
  /** The commits that did not build. */
  unbuilt: z.array(z.string()),
  /** How many of the two sides had to be built. */
  builds: z.int(),
  /** The lab fault that kept the trial from running, if any. */
  fault: z.string().nullable(),
});
export type TrialObservation = z.infer<typeof observationSchema>;

export type FinishedTrial = BisectTrial & TrialObservation;

export const UNCLEAR: TrialReading = { sign: 'unclear', size: 0 };
