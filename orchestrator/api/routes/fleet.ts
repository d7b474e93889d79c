import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { FastifyInstance } from 'fastify';
import { AGENT_FILE } from '../../../core/join-command.ts';
import { noteAction } from '../../access/audit.ts';
import { checkProtocol, enrol, revokeAgent } from '../../access/enrolment.ts';
import { actorOf, agentIdOf, tokenIdOf } from '../../access/guard.ts';
import {
  AGENTS,
  administering,
  JOINERS,
  operating,
  PUBLIC,
  READERS,
  SUBMITTERS,
} from '../../access/rules.ts';
import { setDrain } from '../../fleet/drains.ts';
import { liftSkip } from '../../health/class-skips.ts';
import { reportCheck } from '../../health/device-checks.ts';
import type { Lab } from '../../lab.ts';
import { describeAgents } from '../../views/agents.ts';
import { describeFleet } from '../../views/fleet.ts';
import { serve } from '../serve.ts';

export function fleetRoutes(app: FastifyInstance, lab: Lab): void {
  serve(
    app,
    'POST /api/agents',
    {
      ...JOINERS,
      action: 'enrol',
      checksJoinLimits: true,
      preValidation: async ({ body }) => checkProtocol(body),
    },
    async (request) => {
      noteAction(request, { detail: request.body.name });
      const enrolled = await enrol(lab, tokenIdOf(request), request.body);
      noteAction(request, { subject: enrolled.agentId });
      return enrolled;
    },
  );

  serve(app, 'GET /api/agents', SUBMITTERS, async () => ({
    agents: await describeAgents(lab.db, 'all'),
  }));

  serve(app, 'DELETE /api/agents/:id', administering('revoke-agent'), ({ params }) =>
    revokeAgent(lab, params.id),
  );

  serve(app, 'GET /api/fleet', READERS, ({ rights }) => describeFleet(lab.db, rights.read));

  serve(app, 'POST /api/agents/:id/devices/:device/drain', operating('drain'), async (request) => {
    const { id: agentId, device: deviceId } = request.params;
    const { reason } = request.body;
    const device = await setDrain(lab, { agentId, deviceId }, { by: actorOf(request), reason });
    noteAction(request, { detail: reason ? `${device}: ${reason}` : device });
  });

  serve(
    app,
    'POST /api/agents/:id/devices/:device/resume',
    operating('resume'),
    async (request) => {
      const { id: agentId, device: deviceId } = request.params;
      noteAction(request, { detail: await setDrain(lab, { agentId, deviceId }, null) });
    },
  );

  serve(app, 'PUT /api/checks/:id', AGENTS, (request) =>
    reportCheck(lab, { agentId: agentIdOf(request), id: request.params.id }, request.body),
  );

  serve(app, 'DELETE /api/skips/:id', operating('lift-skip'), async (request) => {
    noteAction(request, { detail: await liftSkip(lab.db, request.params.id) });
  });
}

/** The file holds vklab's code and nothing of this lab, so anyone may have it. */
export function agentFileRoutes(app: FastifyInstance, path: string, version: string): void {
  // Read once, so that the checksum stays true if vklab is rebuilt under a running lab.
  let kept: Buffer | undefined;
  async function content(): Promise<Buffer> {
    kept ??= await readFile(path);
    return kept;
  }

  serve(app, 'GET /api/agent-file', PUBLIC, async () => {
    const file = await content();
    return { version, bytes: file.length, sha256: createHash('sha256').update(file).digest('hex') };
  });

  serve(app, `GET /api/agent-file/${AGENT_FILE}`, PUBLIC, async (_request, reply) =>
    reply
      .type('text/javascript; charset=utf-8')
      .header('content-disposition', `attachment; filename="${AGENT_FILE}"`)
      .send(await content()),
  );
}
