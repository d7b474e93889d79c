import type { FastifyInstance, FastifyRequest } from 'fastify';
import {
  FENCE_HEADER,
  MAX_EVIDENCE_CHUNK_BYTES,
  MAX_LOG_CHUNK_BYTES,
} from '../../../core/api/lease.ts';
import { PACK_TYPE } from '../../../core/protocol/run.ts';
import { checkProtocol } from '../../access/enrolment.ts';
import { agentIdOf } from '../../access/guard.ts';
import { AGENTS } from '../../access/rules.ts';
import { noticeLostDevice } from '../../health/strikes.ts';
import type { Lab } from '../../lab.ts';
import { endLease, type LeaseClaim, renewLease, whileHeld } from '../../leases/held-leases.ts';
import { idleBuildFor } from '../../leases/idle-builds.ts';
import { pollForLease } from '../../leases/poll.ts';
import { notFound } from '../../refusal.ts';
import { packOfJob } from '../../repositories/source-packs.ts';
import { expandListings, storeEvidence } from '../../store/evidence.ts';
import { hintTask } from '../../store/live-updates.ts';
import { appendLog } from '../../store/logs.ts';
import { serve } from '../serve.ts';

/** JSON spends up to six bytes on one byte of text. */
const MAX_LOG_BODY_BYTES = 6 * MAX_LOG_CHUNK_BYTES + 1024;

/** Which lease a request says that it holds. */
export function claimOf(
  request: Pick<FastifyRequest, 'caller' | 'headers'> & { params: { id: string } },
): LeaseClaim {
  const fence = Number(request.headers[FENCE_HEADER]);
  return { agentId: agentIdOf(request), leaseId: request.params.id, fence };
}

export function leaseRoutes(app: FastifyInstance, lab: Lab): void {
  serve(
    app,
    'POST /api/leases',
    { ...AGENTS, preValidation: async ({ body }) => checkProtocol(body) },
    (request, reply) => {
      const hungUp = new AbortController();
      reply.raw.once('close', () => hungUp.abort());
      return pollForLease(lab, agentIdOf(request), request.body, hungUp.signal);
    },
  );

  serve(app, 'POST /api/leases/:id/heartbeat', AGENTS, (request) =>
    renewLease(lab, claimOf(request), request.body.progress),
  );

  serve(app, 'POST /api/leases/:id/source', AGENTS, async (request, reply) => {
    const { jobId } = await whileHeld(lab, claimOf(request), (tx, { taskId }) =>
      tx.task.findUniqueOrThrow({ where: { id: taskId } }),
    );
    return reply.type(PACK_TYPE).send(await packOfJob(lab, jobId, request.body.have));
  });

  serve(app, 'POST /api/leases/idle-builds/:id/source', AGENTS, async (request, reply) => {
    const { id } = request.params;
    const order = await idleBuildFor(lab.db, agentIdOf(request));
    if (order?.jobId !== id) throw notFound('idle build', id);
    const mirror = await lab.mirrors.open(order.repository);
    return reply.type(PACK_TYPE).send(await mirror.pack([order.tree], request.body.have));
  });

  serve(
    app,
    'PUT /api/leases/:id/evidence/:chunk',
    { ...AGENTS, bodyLimit: MAX_EVIDENCE_CHUNK_BYTES },
    async (request) => {
      await whileHeld(lab, claimOf(request), async (tx, attempt) => {
        const evidence = await expandListings(tx, request.body.evidence);
        await storeEvidence(tx, attempt, request.params.chunk, evidence);
        await noticeLostDevice(tx, attempt, evidence);
      });
      const isRed = request.body.evidence.some(({ type }) => type === 'first-red');
      if (isRed) lab.send('glancing', request.params.id);
    },
  );

  serve(
    app,
    'PUT /api/leases/:id/log/:chunk',
    { ...AGENTS, bodyLimit: MAX_LOG_BODY_BYTES },
    async (request) => {
      const chunk = { number: request.params.chunk, text: request.body.text };
      await whileHeld(lab, claimOf(request), async (tx, attempt) => {
        await appendLog(tx, lab.files, attempt, chunk);
        await hintTask(tx, attempt.taskId);
      });
    },
  );

  serve(app, 'POST /api/leases/:id/end', AGENTS, (request) =>
    endLease(lab, claimOf(request), request.body),
  );
}
