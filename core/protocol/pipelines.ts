import * as z from 'zod';

/** What a compiler says of a pipeline. A change in an earlier one matters more. */
export const STATISTICS = [
  'spills',
  'scratch',
  'occupancy',
  'shared-memory',
  'registers',
  'instructions',
  'compile-time',
] as const;
export const statisticSchema = z.enum(STATISTICS);
export type Statistic = z.infer<typeof statisticSchema>;

/** Sizes are in bytes, the time in milliseconds, and the rest in the driver's own units. */
const statisticsSchema = z.partialRecord(statisticSchema, z.number());
export type PipelineStatistics = z.infer<typeof statisticsSchema>;

export const MAX_EXAMPLES = 5;

/** A pipeline can serve thousands of cases, so only the first few are named. */
const caseSampleSchema = z.object({
  count: z.int(),
  ops: z.array(z.string()),
  examples: z.array(z.string()).max(MAX_EXAMPLES),
});
export type CaseSample = z.infer<typeof caseSampleSchema>;

const namedPipelineSchema = z.object({ name: z.string(), constants: z.array(z.number()) });
export type NamedPipeline = z.infer<typeof namedPipelineSchema>;

/** One of head's pipelines, beside the one that base uses for the same cases. */
export const measuredPipelineSchema = namedPipelineSchema.extend({
  cases: caseSampleSchema,
  /** Null where base has nothing in its place that compiles. */
  base: statisticsSchema.nullable(),
  head: statisticsSchema,
});
export type MeasuredPipeline = z.infer<typeof measuredPipelineSchema>;

const statisticsRowSchema = measuredPipelineSchema.extend({
  worse: z.array(statisticSchema),
  better: z.array(statisticSchema),
});
export type StatisticsRow = z.infer<typeof statisticsRowSchema>;

/** These cases no longer dispatch `from`, and now dispatch `to`. */
export const pathChangeSchema = z.object({
  from: z.array(namedPipelineSchema),
  to: z.array(namedPipelineSchema),
  cases: caseSampleSchema,
});
export type PathChange = z.infer<typeof pathChangeSchema>;

export const compileSummarySchema = z.object({
  /** How many of head's pipelines the driver compiled. */
  compiled: z.int(),
  /** How many of base's cases have a pipeline that head changes, adds or drops. */
  changedCases: z.int(),
  /** Those with the most cases come first. */
  paths: z.array(pathChangeSchema),
  pathCount: z.int(),
  /** The pipelines whose statistics moved, worst first. */
  statistics: z.array(statisticsRowSchema),
  statisticsCount: z.int(),
});
export type CompileSummary = z.infer<typeof compileSummarySchema>;

/** How head's pipelines differ from base's, and what the driver said of them. */
export const compilationEvidenceSchema = compileSummarySchema
  .pick({ compiled: true, changedCases: true, paths: true })
  .extend({ type: z.literal('compilation'), measured: z.array(measuredPipelineSchema) });
export type CompilationEvidence = z.infer<typeof compilationEvidenceSchema>;
