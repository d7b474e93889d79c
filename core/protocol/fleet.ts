import * as z from 'zod';
import { deviceSchema, hostSchema } from '../devices/device.ts';
import { builderApprovalSchema } from './build.ts';
import { environmentSchema } from './build-and-environment.ts';
import { classSkipSchema, fitnessSchema } from './health.ts';
import { progressSchema } from './job.ts';
import { untrustedWorkSchema } from './trust.ts';

/** POST /api/agents/:id/devices/:device/drain. POST …/resume ends it. */
export const drainRequestSchema = z.object({ reason: z.string().trim().max(256).default('') });

/** A drained device finishes its task and gets no other. */
export const drainSchema = z.object({ by: z.string(), reason: z.string(), at: z.iso.datetime() });
export type Drain = z.infer<typeof drainSchema>;

export const agentSchema = z.object({
  id: z.string(),
  name: z.string(),
  version: z.string().nullable(),
  connected: z.boolean(),
  lastSeenAt: z.iso.datetime(),
  host: hostSchema,
  untrustedWork: untrustedWorkSchema,
  /** The platforms that it can build for, and who has approved it to do so for others. */
  buildsFor: z.array(z.string()),
  builder: builderApprovalSchema.nullable(),
  /** Why it takes no task for now, though it is connected. */
  pause: z.string().nullable(),
  devices: z.array(
    deviceSchema.extend({
      class: z.string(),
      drain: drainSchema.nullable(),
      fitness: fitnessSchema,
    }),
  ),
});
export type Agent = z.infer<typeof agentSchema>;

/** GET /api/agents. DELETE /api/agents/:id revokes one. */
export const fleetSchema = z.object({ agents: z.array(agentSchema) });

/** Load and health are of this long a past. */
export const RECENT_DAYS = 7;

/** Its `work`, `load`, `health` and `environment` tell only of repositories that the caller may read. */
export const fleetDeviceSchema = z.object({
  agent: agentSchema.omit({ devices: true }),
  device: deviceSchema,
  class: z.string(),
  lineage: z.string(),
  vendor: z.string(),
  capabilities: z.array(z.string()),
  state: z.enum(['idle', 'busy', 'offline']),
  drain: drainSchema.nullable(),
  fitness: fitnessSchema,
  work: z
    .object({
      repository: z.string(),
      runId: z.string(),
      jobId: z.string(),
      target: z.string(),
      progress: progressSchema.nullable(),
    })
    .nullable(),
  /** The share of the time that it worked, from 0 to 1, and the tasks that wait for its class. */
  load: z.object({ busy: z.number(), queued: z.int() }),
  health: z.object({
    attempts: z.int(),
    /** The attempts that the lab let down. */
    faults: z.int(),
    lastFault: z.object({ jobId: z.string(), at: z.iso.datetime(), reason: z.string() }).nullable(),
  }),
  /** Head's, in the latest job that it finished. */
  environment: z
    .object({
      jobId: z.string(),
      values: environmentSchema,
      /** The variables that the run or its target set, and not the machine. */
      jobVariables: z.array(z.string()),
    })
    .nullable(),
});
export type FleetDevice = z.infer<typeof fleetDeviceSchema>;

/** GET /api/fleet */
export const fleetViewSchema = z.object({
  devices: z.array(fleetDeviceSchema),
  skips: z.array(classSkipSchema),
  /** What no enrolled GPU has. A software device covers nothing. */
  uncovered: z.object({ vendors: z.array(z.string()), capabilities: z.array(z.string()) }),
});
export type FleetView = z.infer<typeof fleetViewSchema>;

/** GET /api/agent-file. Its version is the lab's own. */
export const agentFileSchema = z.object({
  version: z.string(),
  bytes: z.int(),
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
});
