import * as z from 'zod';
import { MAX_CASES } from '../cases/packing.ts';
import { deviceSchema, hostSchema } from '../devices/device.ts';
import { repositoriesSchema } from '../owner/repositories.ts';
import { supplySchema, toolchainOfferSchema } from '../protocol/build.ts';
import { checkOrderSchema } from '../protocol/health.ts';
import { MAX_REASON_LENGTH } from '../protocol/http.ts';
import { objectIdSchema, progressSchema, sideNameSchema } from '../protocol/job.ts';
import { runTrustSchema, untrustedWorkSchema } from '../protocol/trust.ts';
import { evidenceSchema, jobSpecSchema } from '../suites/schemas.ts';
import { idleBuildSchema } from './idle-build.ts';

/** An agent and a lab work together only if they agree on it. Raise it when either would misread the other. */
export const PROTOCOL_VERSION = 2;

export const MAX_PAUSE_LENGTH = 200;

/**
 * What an agent is and can do. It says so when it enrols and again with every poll. The lab stores
 * the latest, so a new field needs a default.
 */
export const agentProfileSchema = z.object({
  protocol: z.int(),
  /** Of its vklab. */
  version: z.string().max(64).optional(),
  host: hostSchema,
  devices: z.array(deviceSchema).max(64),
  suites: z.array(z.string().max(64)).max(64),
  untrustedWork: untrustedWorkSchema.default('refused'),
  /** What its owner allows beyond a job that it builds itself. The lab asks for nothing else. */
  abilities: z.array(z.string().max(64)).max(64).default([]),
  /** Whether it compiles what it tests when the lab has no build for it. */
  compiles: z.boolean().default(true),
  /** One for each platform that it could build for, were it a builder. */
  toolchains: z.array(toolchainOfferSchema).max(16).default([]),
  /** Why its host should get no task for now. */
  pause: z.string().max(MAX_PAUSE_LENGTH).nullable().default(null),
  repositories: repositoriesSchema.default([]),
});
export type AgentProfile = z.infer<typeof agentProfileSchema>;

/** POST /api/agents, with the join token. */
export const enrolRequestSchema = agentProfileSchema.extend({
  name: z.string().min(1).max(128),
  /** The agent's last token, or else a secret of its own. A repeat gets the same reply by it. */
  key: z.string().min(32).max(256).optional(),
});
export type EnrolRequest = z.infer<typeof enrolRequestSchema>;
export const enrolReplySchema = z.object({ agentId: z.string(), token: z.string() });

/** POST /api/leases, the long poll. It is answered with a lease, or with null after the wait. */
export const pollRequestSchema = agentProfileSchema.extend({
  /** The trees that the agent has bundles of. */
  warmTrees: z.array(objectIdSchema).max(256),
  /** The ids of the leases that it is working on. It has lost any other. */
  leases: z.array(z.string().max(64)).max(128),
  waitSeconds: z.number().min(0).max(60),
});
export type PollRequest = z.infer<typeof pollRequestSchema>;

export const leaseSchema = z.object({
  id: z.string(),
  /** Sent back in the `vklab-fence` header. Once the task has moved on, it is answered with 409. */
  fence: z.int(),
  /** The lease ends this long after its last heartbeat. */
  seconds: z.number(),
  runId: z.string(),
  jobId: z.string(),
  repository: z.string(),
  ...runTrustSchema.shape,
  /** The `id` of the device in the agent's profile, or `NO_DEVICE`. */
  deviceId: z.string(),
  spec: jobSpecSchema,
  supply: supplySchema.optional(),
});
export type Lease = z.infer<typeof leaseSchema>;
export const pollReplySchema = z.object({
  lease: leaseSchema.nullable(),
  /** Comes in place of a lease. */
  check: checkOrderSchema.optional(),
  idleBuild: idleBuildSchema.optional(),
  /** For an approved builder: the platforms whose probe and layer the lab has from it. */
  nativeParts: z.array(z.string()).optional(),
});
export type PollReply = z.infer<typeof pollReplySchema>;

export const FENCE_HEADER = 'vklab-fence';

/** POST /api/leases/:id/heartbeat */
export const heartbeatSchema = z.object({ progress: progressSchema });

/** POST /api/leases/:id/source, answered with a git pack of both sides' trees, less `have`. */
export const sourceRequestSchema = z.object({ have: z.array(objectIdSchema).max(256) });

/** Stands for a listing, by the SHA-256 of its cases' JSON. */
const listingHashSchema = z.object({
  type: z.literal('listing-hash'),
  side: sideNameSchema,
  hash: z.hash('sha256'),
});
/** The answer to a chunk with a hash that the lab has no listing for. Nothing of it is stored. */
export const UNKNOWN_LISTING = 412;

/** PUT /api/leases/:id/evidence/:chunk. Chunks count from 0, and a repeated one changes nothing. */
export const evidenceChunkSchema = z.object({
  evidence: z.array(z.discriminatedUnion('type', [...evidenceSchema.options, listingHashSchema])),
});
export type SentEvidence = z.infer<typeof evidenceChunkSchema>['evidence'][number];
export const MAX_EVIDENCE_CHUNK_BYTES = 32 * 2 ** 20;
/** In all the listings of an attempt, which has two sides. */
export const MAX_LISTED_CASES = 2 * MAX_CASES;

/** PUT /api/leases/:id/log/:chunk, numbered as evidence is. */
export const logChunkSchema = z.object({ text: z.string() });
export const MAX_LOG_CHUNK_BYTES = 2 ** 20;
export const MAX_LOG_BYTES = 128 * 2 ** 20;

/** POST /api/leases/:id/end. It may be repeated. */
export const leaseEndSchema = z.discriminatedUnion('ending', [
  z.object({ ending: z.literal('completed'), evidenceChunks: z.int().nonnegative() }),
  z.object({ ending: z.literal('fault'), reason: z.string().max(MAX_REASON_LENGTH) }),
  z.object({
    ending: z.literal('handed-back'),
    reason: z.string().max(MAX_REASON_LENGTH).optional(),
  }),
]);
export type LeaseEnd = z.infer<typeof leaseEndSchema>;
