import { z } from 'zod';
import { deviceSchema, hostSchema } from '../devices/device.ts';
import { untrustedWorkSchema } from './trust.ts';

export const agentSchema = z.object({
  id: z.string(),
  name: z.string(),
  connected: z.boolean(),
  lastSeenAt: z.iso.datetime(),
  host: hostSchema,
  untrustedWork: untrustedWorkSchema,
  devices: z.array(deviceSchema.extend({ class: z.string() })),
});
export type Agent = z.infer<typeof agentSchema>;

/** GET /api/agents. DELETE /api/agents/:id revokes one. */
export const fleetSchema = z.object({ agents: z.array(agentSchema) });
