import { checkReportSchema } from '../../../core/protocol/health.ts';
import { noteAction } from '../../access/audit.ts';
import { agentIdOf } from '../../access/guard.ts';
import { AGENTS, operating } from '../../access/rules.ts';
import { liftSkip } from '../../health/class-skips.ts';
import { reportCheck } from '../../health/device-checks.ts';
import type { Lab } from '../../lab.ts';
import type { Api } from '../api.ts';
import { idParams, NO_CONTENT } from '../api.ts';

const onOne = { tags: ['agents'], params: idParams, response: NO_CONTENT };

export function checkRoutes(app: Api, lab: Lab): void {
  app.put(
    '/api/checks/:id',
    { config: AGENTS, schema: { ...onOne, summary: 'Report a check', body: checkReportSchema } },
    async (request, reply) => {
      await reportCheck(lab, { agentId: agentIdOf(request), id: request.params.id }, request.body);
      return reply.status(204).send();
    },
  );

  app.delete(
    '/api/skips/:id',
    {
      config: operating('lift-skip'),
      schema: { ...onOne, summary: 'Let a class run a case again' },
    },
    async (request, reply) => {
      noteAction(request, { detail: await liftSkip(lab.db, request.params.id) });
      return reply.status(204).send();
    },
  );
}
