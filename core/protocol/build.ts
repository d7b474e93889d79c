import * as z from 'zod';
import { findingSchema } from './finding.ts';
import { MAX_REASON_LENGTH, nextPageSchema } from './http.ts';
import { buildRecipeSchema, objectIdSchema } from './job.ts';
import { trustSchema } from './trust.ts';

/** An ability of the agent: its owner lets it take bundles from the lab, and build for others. */
export const SHARED_BUNDLES = 'shared-bundles';

/** Part of every bundle's key. It is raised when those that were built before can't be trusted. */
export const BUILD_RULES_VERSION = 2;

/** The device of a lease that is only for building. */
export const NO_DEVICE = '';

/** A bundle travels as a gzipped tar archive. */
export const ARCHIVE_TYPE = 'application/vnd.vklab.bundle';
export const MAX_ARCHIVE_BYTES = 2 ** 30;
export const MAX_UNPACKED_BYTES = 2 * 2 ** 30;

const label = z.string().max(256);
export const platformSchema = z
  .string()
  .regex(/^[a-z0-9]{1,32}-[a-z0-9]{1,32}$/, 'must be a platform, such as linux-arm64');
export const checksumSchema = z.string().regex(/^[0-9a-f]{64}$/, 'must be a SHA-256 in hex');

/** What an agent can build for one platform. Agents with the same tools give the same `id`. */
export const toolchainOfferSchema = z.object({
  platform: platformSchema,
  id: label,
  /** The C library that it links against, as a host states its own. */
  libc: label.optional(),
});
export type ToolchainOffer = z.infer<typeof toolchainOfferSchema>;

/** What a build was made with. A tool is null when it is unknown, or no longer there to ask. */
export const buildFactsSchema = z.object({
  compiler: z.string().nullable(),
  glslc: z.string().nullable(),
  glslcExtensions: z.array(z.string()),
  cmakeFlags: z.array(z.string()),
});
export type BuildFacts = z.infer<typeof buildFactsSchema>;

/** PUT /api/leases/:id/builds/:build/failure */
export const failedBuildSchema = z.object({
  failure: findingSchema,
  seconds: z.number(),
  facts: buildFactsSchema,
});
export type FailedBuild = z.infer<typeof failedBuildSchema>;

export const archiveSchema = z.object({ sha256: checksumSchema, bytes: z.int() });
export type Archive = z.infer<typeof archiveSchema>;

const shareBaseSchema = z.object({ id: z.string(), trust: trustSchema, builder: z.string() });

/** One side's build: for this lease to make, or made already. Sides of one tree share an `id`. */
const shareSchema = z.discriminatedUnion('state', [
  shareBaseSchema.extend({ state: z.literal('building') }),
  shareBaseSchema.extend({ state: z.literal('stored'), archive: archiveSchema }),
  shareBaseSchema.extend({ state: z.literal('failed'), failed: failedBuildSchema }),
]);
export type SideBuild = z.infer<typeof shareSchema>;

/** The part of a lease that says where its bundles come from. Without it, the agent builds alone. */
export const supplySchema = z.object({
  /** The lease is for the builds, and another will run the job. */
  buildsOnly: z.boolean(),
  platform: platformSchema,
  toolchain: z.string(),
  /** The job's, held down to the CPU that is to run it. */
  recipe: buildRecipeSchema,
  base: shareSchema,
  head: shareSchema,
});
export type BundleSupply = z.infer<typeof supplySchema>;

/** PUT /api/leases/:id/builds/:build/bundle, with the archive as its body. */
export const bundleUploadSchema = z.object({
  sha256: checksumSchema,
  seconds: z.coerce.number().nonnegative(),
});

/** POST /api/leases/:id/builds/:build/drop, for a bundle that is bad or can't be delivered. */
export const dropRequestSchema = z.object({ reason: z.string().max(MAX_REASON_LENGTH) });

/** PUT /api/native/:platform, with an archive of the probe and the layer as its body. */
export const nativeUploadSchema = z.object({ sha256: checksumSchema });

/** GET /api/native/:platform. The archive itself is at /api/native/:platform/:sha256. */
export const nativeQuerySchema = z.object({ libc: label.optional() });
export const nativeArchiveSchema = z.object({ archive: archiveSchema, builder: z.string() });
export type NativeArchive = z.infer<typeof nativeArchiveSchema>;

/** PUT /api/agents/:id/builder approves an agent, and DELETE takes that back. */
export const builderApprovalSchema = z.object({ by: z.string(), at: z.iso.datetime() });
export type BuilderApproval = z.infer<typeof builderApprovalSchema>;

export const sharedBuildSchema = z.object({
  id: z.string(),
  repository: z.string(),
  tree: objectIdSchema,
  platform: z.string(),
  cpu: z.string(),
  toolchain: z.string(),
  trust: trustSchema,
  builder: z.string(),
  state: z.enum(['building', 'stored', 'failed', 'dropped']),
  archive: archiveSchema.nullable(),
  seconds: z.number().nullable(),
  /** Why it no longer serves. */
  reason: z.string().nullable(),
  startedAt: z.iso.datetime(),
});
export type SharedBuild = z.infer<typeof sharedBuildSchema>;

/** GET /api/builds: one entry for each time that a builder was asked for a tree, latest first. */
export const buildListSchema = z.object({
  builds: z.array(sharedBuildSchema),
  next: nextPageSchema,
});
export type BuildList = z.infer<typeof buildListSchema>;
