import { enrolReplySchema, enrolRequestSchema } from '../../../core/api/lease.ts';
import { fleetSchema } from '../../../core/protocol/fleet.ts';
import { noteAction } from '../../access/audit.ts';
import { checkProtocol, enrol, revokeAgent } from '../../access/enrolment.ts';
import { tokenIdOf } from '../../access/guard.ts';
import { administering, JOINERS, SUBMITTERS } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { describeAgents } from '../../views/fitness.ts';
import type { Api } from '../api.ts';
import { idParams, NO_CONTENT } from '../api.ts';

const tags = ['agents'];

export function fleetRoutes(app: Api, lab: Lab): void {
  app.post(
    '/api/agents',
    {
      config: { ...JOINERS, action: 'enrol', checksJoinLimits: true },
      preValidation: async ({ body }) => checkProtocol(body),
      schema: {
        tags,
        summary: 'Enrol an agent, and get its own token',
        body: enrolRequestSchema,
        response: { 201: enrolReplySchema },
      },
    },
    async (request, reply) => {
      const enrolled = await enrol(lab, tokenIdOf(request), request.body);
      noteAction(request, { subject: enrolled.agentId, detail: request.body.name });
      return reply.status(201).send(enrolled);
    },
  );

  app.get(
    '/api/agents',
    {
      config: SUBMITTERS,
      schema: { tags, summary: 'The agents and their devices', response: { 200: fleetSchema } },
    },
    async () => ({ agents: await describeAgents(lab.db, 'all') }),
  );

  app.delete(
    '/api/agents/:id',
    {
      config: administering('revoke-agent'),
      schema: { tags, summary: 'Revoke an agent', params: idParams, response: NO_CONTENT },
    },
    async ({ params }, reply) => {
      await revokeAgent(lab, params.id);
      return reply.status(204).send();
    },
  );
}
