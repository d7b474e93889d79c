import * as z from 'zod';
import { AGENT_FILE } from '../../join-command.ts';
import {
  ARCHIVE_TYPE,
  buildListSchema,
  bundleUploadSchema,
  dropRequestSchema,
  failedBuildSchema,
  nativeArchiveSchema,
  nativeQuerySchema,
  nativeUploadSchema,
} from '../../protocol/build.ts';
import {
  agentFileSchema,
  drainRequestSchema,
  fleetSchema,
  fleetViewSchema,
} from '../../protocol/fleet.ts';
import { checkReportSchema } from '../../protocol/health.ts';
import { pageQuerySchema } from '../../protocol/http.ts';
import {
  enrolReplySchema,
  enrolRequestSchema,
  evidenceChunkSchema,
  FENCE_HEADER,
  heartbeatSchema,
  leaseEndSchema,
  logChunkSchema,
  pollReplySchema,
  pollRequestSchema,
  sourceRequestSchema,
} from '../lease.ts';
import { NO_CONTENT, tagged } from './declaration.ts';

/** Of every call that needs a lease. */
const headers = z.looseObject({ [FENCE_HEADER]: z.string().regex(/^\d+$/, 'must be a number') });

export const AGENT_ROUTES = tagged('agents', {
  'POST /api/agents': {
    summary: 'Enrol an agent, and get its own token',
    body: enrolRequestSchema,
    reply: enrolReplySchema,
    status: 201,
  },
  'GET /api/agents': { summary: 'The agents and their devices', reply: fleetSchema },
  'DELETE /api/agents/:id': { summary: 'Revoke an agent', reply: NO_CONTENT },
  'GET /api/fleet': {
    summary:
      "Each device with its health and last 7 days' load and faults, and the vendors and capabilities that no GPU has",
    reply: fleetViewSchema,
  },
  'POST /api/agents/:id/devices/:device/drain': {
    summary: 'Give a device no more tasks',
    body: drainRequestSchema,
    reply: NO_CONTENT,
  },
  'POST /api/agents/:id/devices/:device/resume': {
    summary: "End a device's drain, and have it tried",
    reply: NO_CONTENT,
  },
  'PUT /api/checks/:id': {
    summary: "Report a device's check",
    body: checkReportSchema,
    reply: NO_CONTENT,
  },
  'DELETE /api/skips/:id': { summary: 'Let a class run a case again', reply: NO_CONTENT },
  'GET /api/agent-file': {
    summary: "The version and checksum of the agent's file",
    reply: agentFileSchema,
  },
  [`GET /api/agent-file/${AGENT_FILE}` as const]: {
    summary: 'The agent, as one file that needs only Node',
  },
});

export const LEASE_ROUTES = tagged('leases', {
  'POST /api/leases': {
    summary: 'Wait up to 60 s for a lease',
    body: pollRequestSchema,
    reply: pollReplySchema,
  },
  'POST /api/leases/:id/heartbeat': {
    summary: 'Renew a lease',
    headers,
    body: heartbeatSchema,
    reply: NO_CONTENT,
  },
  'POST /api/leases/:id/source': {
    summary: "Get a git pack of the lease's source",
    headers,
    body: sourceRequestSchema,
  },
  'POST /api/leases/idle-builds/:id/source': {
    summary: 'Get a git pack to build while idle',
    body: sourceRequestSchema,
  },
  'PUT /api/leases/:id/evidence/:chunk': {
    summary: 'Upload a numbered chunk of evidence. A repeat changes nothing',
    headers,
    body: evidenceChunkSchema,
    reply: NO_CONTENT,
  },
  'PUT /api/leases/:id/log/:chunk': {
    summary: 'The same for the log',
    headers,
    body: logChunkSchema,
    reply: NO_CONTENT,
  },
  'POST /api/leases/:id/end': {
    summary: 'End a lease',
    headers,
    body: leaseEndSchema,
    reply: NO_CONTENT,
  },
  'GET /api/leases/:id/builds/:build/bundle': { summary: "Get a bundle's archive", headers },
  'PUT /api/leases/:id/builds/:build/bundle': {
    summary: `Upload one, as ${ARCHIVE_TYPE}`,
    headers,
    query: bundleUploadSchema,
    consumes: ARCHIVE_TYPE,
    reply: NO_CONTENT,
  },
  'PUT /api/leases/:id/builds/:build/failure': {
    summary: 'Say why its tree does not build',
    headers,
    body: failedBuildSchema,
    reply: NO_CONTENT,
  },
  'POST /api/leases/:id/builds/:build/drop': {
    summary: 'Have a bad bundle built again',
    headers,
    body: dropRequestSchema,
    reply: NO_CONTENT,
  },
});

export const BUILD_ROUTES = tagged('builds', {
  'PUT /api/agents/:id/builder': {
    summary: 'Let what an agent builds run on others',
    reply: NO_CONTENT,
  },
  'DELETE /api/agents/:id/builder': {
    summary: 'Take that back, and drop all that it has built',
    reply: NO_CONTENT,
  },
  'GET /api/builds': {
    summary: 'What the builders were asked to build, newest first',
    query: pageQuerySchema,
    reply: buildListSchema,
  },
  'PUT /api/native/:platform': {
    summary: `Upload the probe and the layer, as ${ARCHIVE_TYPE}`,
    query: nativeUploadSchema,
    consumes: ARCHIVE_TYPE,
    reply: NO_CONTENT,
  },
  'GET /api/native/:platform': {
    summary: "Find a platform's probe and layer",
    query: nativeQuerySchema,
    reply: nativeArchiveSchema,
  },
  'GET /api/native/:platform/:sha256': { summary: 'Get their archive' },
});
