import * as z from 'zod';
import { drainRequestSchema } from '../../../core/protocol/fleet.ts';
import { approvalSchema, successorSchema } from '../../../core/protocol/summary.ts';
import { noteAction } from '../../access/audit.ts';
import { actorOf, knownCaller } from '../../access/guard.ts';
import { acting, OF_RUN, operating } from '../../access/rules.ts';
import { setDrain } from '../../fleet/drains.ts';
import { approve, rerun } from '../../github/run-actions.ts';
import type { Lab } from '../../lab.ts';
import { type Api, idParams, NO_CONTENT } from '../api.ts';
import { createOnce } from '../idempotency.ts';

const onRun = { tags: ['runs'], params: idParams, response: { 200: successorSchema } };
const onDevice = {
  tags: ['agents'],
  params: idParams.extend({ device: z.string() }),
  response: NO_CONTENT,
};

export function actionRoutes(app: Api, lab: Lab): void {
  app.post(
    '/api/runs/:id/rerun',
    { config: acting('rerun', OF_RUN), schema: { ...onRun, summary: 'Run it again' } },
    async (request) => {
      const runId = await createOnce(lab, request, (receipt) =>
        rerun(lab, request.params.id, knownCaller(request), receipt),
      );
      return { runId: runId || null };
    },
  );

  app.post(
    '/api/runs/:id/approve',
    {
      config: acting('approve', OF_RUN),
      schema: { ...onRun, summary: 'Let its commit run as untrusted code', body: approvalSchema },
    },
    async (request) => {
      const { commit } = request.body;
      noteAction(request, { detail: commit });
      await createOnce(lab, request, (receipt) =>
        approve(lab, request.params.id, commit, knownCaller(request), receipt),
      );
      return { runId: null };
    },
  );

  app.post(
    '/api/agents/:id/devices/:device/drain',
    {
      config: operating('drain'),
      schema: { ...onDevice, summary: 'Give a device no more tasks', body: drainRequestSchema },
    },
    async (request, reply) => {
      const { id: agentId, device: deviceId } = request.params;
      const { reason } = request.body;
      const by = actorOf(request);
      const device = await setDrain(lab, { agentId, deviceId }, { by, reason });
      noteAction(request, { detail: reason ? `${device}: ${reason}` : device });
      return reply.status(204).send();
    },
  );

  app.post(
    '/api/agents/:id/devices/:device/resume',
    { config: operating('resume'), schema: { ...onDevice, summary: 'Give it tasks again' } },
    async (request, reply) => {
      const { id: agentId, device: deviceId } = request.params;
      noteAction(request, { detail: await setDrain(lab, { agentId, deviceId }, null) });
      return reply.status(204).send();
    },
  );
}
