import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ARCHIVE_TYPE, MAX_ARCHIVE_BYTES } from '../../../core/protocol/build.ts';
import { noteAction } from '../../access/audit.ts';
import { actorOf, agentIdOf } from '../../access/guard.ts';
import { AGENTS, administering, READERS } from '../../access/rules.ts';
import { listBuilds } from '../../builds/build-records.ts';
import { approveBuilder, dismissBuilder } from '../../builds/builders.ts';
import { findNativeParts, openNativeParts, receiveNativeParts } from '../../builds/native-parts.ts';
import type { Lab } from '../../lab.ts';
import {
  dropBuild,
  openBundle,
  receiveBundle,
  receiveFailure,
} from '../../leases/bundle-transfers.ts';
import { RequestRefusal } from '../../refusal.ts';
import { tooLarge } from '../../store/bundles.ts';
import { serve } from '../serve.ts';
import { claimOf } from './leases.ts';

/** An agent needs the probe before it can enrol. */
const JOINERS_AND_AGENTS = { access: ['admin', 'join', 'agent'] } as const;

export function buildRoutes(app: FastifyInstance, lab: Lab): void {
  app.addContentTypeParser(ARCHIVE_TYPE, (_request, stream, done) => done(null, stream));
  builderRoutes(app, lab);
  bundleRoutes(app, lab);
  nativeRoutes(app, lab);
}

function archiveIn({ body, headers }: Pick<FastifyRequest, 'body' | 'headers'>): Readable {
  if (!(body instanceof Readable))
    throw new RequestRefusal(415, `Send an archive, as ${ARCHIVE_TYPE}.`);
  if (Number(headers['content-length']) > MAX_ARCHIVE_BYTES) throw tooLarge();
  return body;
}

function builderRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'PUT /api/agents/:id/builder', administering('approve-builder'), async (request) => {
    noteAction(request, { detail: await approveBuilder(lab, request.params.id, actorOf(request)) });
  });

  serve(
    app,
    'DELETE /api/agents/:id/builder',
    administering('dismiss-builder'),
    async (request) => {
      noteAction(request, { detail: await dismissBuilder(lab, request.params.id) });
    },
  );

  serve(app, 'GET /api/builds', READERS, ({ rights, query }) =>
    listBuilds(lab.db, rights.read, query),
  );
}

function bundleRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'GET /api/leases/:id/builds/:build/bundle', AGENTS, async (request, reply) =>
    reply.type(ARCHIVE_TYPE).send(await openBundle(lab, claimOf(request), request.params.build)),
  );

  serve(app, 'PUT /api/leases/:id/builds/:build/bundle', AGENTS, async (request) => {
    const bundle = { ...request.query, archive: archiveIn(request) };
    await receiveBundle(lab, claimOf(request), request.params.build, bundle);
  });

  serve(app, 'PUT /api/leases/:id/builds/:build/failure', AGENTS, (request) =>
    receiveFailure(lab, claimOf(request), request.params.build, request.body),
  );

  serve(app, 'POST /api/leases/:id/builds/:build/drop', AGENTS, (request) =>
    dropBuild(lab, claimOf(request), request.params.build, request.body.reason),
  );
}

function nativeRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'PUT /api/native/:platform', AGENTS, async (request) => {
    const key = { agentId: agentIdOf(request), platform: request.params.platform };
    await receiveNativeParts(lab, key, { ...request.query, archive: archiveIn(request) });
  });

  serve(app, 'GET /api/native/:platform', JOINERS_AND_AGENTS, ({ params, query }) =>
    findNativeParts(lab.db, params.platform, query.libc),
  );

  serve(app, 'GET /api/native/:platform/:sha256', JOINERS_AND_AGENTS, async ({ params }, reply) =>
    reply.type(ARCHIVE_TYPE).send(await openNativeParts(lab, params)),
  );
}
