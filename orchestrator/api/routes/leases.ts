import type { FastifyRequest } from 'fastify';
import * as z from 'zod';
import {
  evidenceChunkSchema,
  FENCE_HEADER,
  heartbeatSchema,
  leaseEndSchema,
  logChunkSchema,
  MAX_EVIDENCE_CHUNK_BYTES,
  MAX_LOG_CHUNK_BYTES,
  pollReplySchema,
  pollRequestSchema,
  sourceRequestSchema,
} from '../../../core/api/lease.ts';
import { PACK_TYPE } from '../../../core/protocol/run.ts';
import { checkProtocol } from '../../access/enrolment.ts';
import { agentIdOf } from '../../access/guard.ts';
import { AGENTS } from '../../access/rules.ts';
import { noticeLostDevice } from '../../health/strikes.ts';
import type { Lab } from '../../lab.ts';
import type { LeaseClaim } from '../../leases/held-leases.ts';
import { endLease, renewLease, whileHeld } from '../../leases/held-leases.ts';
import { idleBuildFor } from '../../leases/idle-builds.ts';
import { pollForLease } from '../../leases/poll.ts';
import { notFound } from '../../refusal.ts';
import { packOfJob } from '../../repositories/source-packs.ts';
import { expandListings, storeEvidence } from '../../store/evidence.ts';
import { appendLog } from '../../store/logs.ts';
import { hintTask } from '../../store/page-hints.ts';
import type { Api } from '../api.ts';
import { idParams, NO_CONTENT } from '../api.ts';

const MAX_CHUNK_NUMBER = 10_000_000;

/** JSON spends up to six bytes on one byte of text. */
const MAX_LOG_BODY_BYTES = 6 * MAX_LOG_CHUNK_BYTES + 1024;

const tags = ['leases'];
const config = AGENTS;
const headers = z.looseObject({ [FENCE_HEADER]: z.string().regex(/^\d+$/, 'must be a number') });
export const held = { tags, headers, params: idParams };
const chunkParams = idParams.extend({
  chunk: z.coerce.number().int().min(0).max(MAX_CHUNK_NUMBER),
});
const upload = { tags, headers, params: chunkParams, response: NO_CONTENT };

export function claimOf(
  request: Pick<FastifyRequest, 'caller' | 'headers'> & { params: { id: string } },
): LeaseClaim {
  const fence = Number(request.headers[FENCE_HEADER]);
  return { agentId: agentIdOf(request), leaseId: request.params.id, fence };
}

export function leaseRoutes(app: Api, lab: Lab): void {
  app.post(
    '/api/leases',
    {
      config,
      preValidation: async ({ body }) => checkProtocol(body),
      schema: {
        tags,
        summary: 'Wait for a lease',
        body: pollRequestSchema,
        response: { 200: pollReplySchema },
      },
    },
    async (request, reply) => {
      const hungUp = new AbortController();
      reply.raw.once('close', () => hungUp.abort());
      return pollForLease(lab, agentIdOf(request), request.body, hungUp.signal);
    },
  );

  app.post(
    '/api/leases/:id/heartbeat',
    { config, schema: { ...held, summary: 'Renew', body: heartbeatSchema, response: NO_CONTENT } },
    async (request, reply) => {
      await renewLease(lab, claimOf(request), request.body.progress);
      return reply.status(204).send();
    },
  );

  app.post(
    '/api/leases/:id/source',
    { config, schema: { ...held, summary: 'Get a git pack', body: sourceRequestSchema } },
    async (request, reply) => {
      const { jobId } = await whileHeld(lab, claimOf(request), (tx, { taskId }) =>
        tx.task.findUniqueOrThrow({ where: { id: taskId } }),
      );
      return reply.type(PACK_TYPE).send(await packOfJob(lab, jobId, request.body.have));
    },
  );

  app.post(
    '/api/leases/idle-builds/:id/source',
    {
      config,
      schema: {
        tags,
        params: idParams,
        summary: 'Get a git pack to build while idle',
        body: sourceRequestSchema,
      },
    },
    async (request, reply) => {
      const { id } = request.params;
      const order = await idleBuildFor(lab.db, agentIdOf(request));
      if (order?.jobId !== id) throw notFound('idle build', id);
      const mirror = await lab.mirrors.open(order.repository);
      return reply.type(PACK_TYPE).send(await mirror.pack([order.tree], request.body.have));
    },
  );

  app.put(
    '/api/leases/:id/evidence/:chunk',
    {
      config,
      bodyLimit: MAX_EVIDENCE_CHUNK_BYTES,
      schema: { ...upload, summary: 'Upload evidence', body: evidenceChunkSchema },
    },
    async (request, reply) => {
      await whileHeld(lab, claimOf(request), async (tx, attempt) => {
        const evidence = await expandListings(tx, request.body.evidence);
        await storeEvidence(tx, attempt, request.params.chunk, evidence);
        await noticeLostDevice(tx, attempt, evidence);
      });
      const isRed = request.body.evidence.some(({ type }) => type === 'first-red');
      if (isRed) lab.send('glancing', request.params.id);
      return reply.status(204).send();
    },
  );

  app.put(
    '/api/leases/:id/log/:chunk',
    {
      config,
      bodyLimit: MAX_LOG_BODY_BYTES,
      schema: { ...upload, summary: 'Add to the log', body: logChunkSchema },
    },
    async (request, reply) => {
      const chunk = { number: request.params.chunk, text: request.body.text };
      await whileHeld(lab, claimOf(request), async (tx, attempt) => {
        await appendLog(tx, lab.files, attempt, chunk);
        await hintTask(tx, attempt.taskId);
      });
      return reply.status(204).send();
    },
  );

  app.post(
    '/api/leases/:id/end',
    { config, schema: { ...held, summary: 'End', body: leaseEndSchema, response: NO_CONTENT } },
    async (request, reply) => {
      await endLease(lab, claimOf(request), request.body);
      return reply.status(204).send();
    },
  );
}
