import { Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import * as z from 'zod';
import {
  ARCHIVE_TYPE,
  buildListSchema,
  bundleUploadSchema,
  checksumSchema,
  dropRequestSchema,
  failedBuildSchema,
  MAX_ARCHIVE_BYTES,
  nativeArchiveSchema,
  nativeQuerySchema,
  nativeUploadSchema,
  platformSchema,
} from '../../../core/protocol/build.ts';
import { pageQuerySchema } from '../../../core/protocol/paging.ts';
import { noteAction } from '../../access/audit.ts';
import { actorOf, agentIdOf } from '../../access/guard.ts';
import { AGENTS, administering, READERS } from '../../access/rules.ts';
import { approveBuilder, dismissBuilder } from '../../builds/builders.ts';
import { findNativeParts, openNativeParts, receiveNativeParts } from '../../builds/native-parts.ts';
import { listBuilds } from '../../builds/records.ts';
import type { Lab } from '../../lab.ts';
import {
  dropBuild,
  openBundle,
  receiveBundle,
  receiveFailure,
} from '../../leases/bundle-transfers.ts';
import { RequestRefusal } from '../../refusal.ts';
import { tooLarge } from '../../store/bundles.ts';
import type { Api } from '../api.ts';
import { idParams, NO_CONTENT } from '../api.ts';
import { claimOf, held } from './leases.ts';

const tags = ['builds'];

/** An agent needs the probe before it can enrol. */
const JOINERS_AND_AGENTS = { access: ['admin', 'join', 'agent'] } as const;

export function buildRoutes(app: Api, lab: Lab): void {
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

function builderRoutes(app: Api, lab: Lab): void {
  const url = '/api/agents/:id/builder';
  const onAgent = { tags, params: idParams, response: NO_CONTENT };

  app.put(
    url,
    {
      config: administering('approve-builder'),
      schema: { ...onAgent, summary: 'Let what an agent builds run on others' },
    },
    async (request, reply) => {
      const detail = await approveBuilder(lab, request.params.id, actorOf(request));
      noteAction(request, { detail });
      return reply.status(204).send();
    },
  );

  app.delete(
    url,
    {
      config: administering('dismiss-builder'),
      schema: { ...onAgent, summary: 'Take that back, and drop all that it has built' },
    },
    async (request, reply) => {
      noteAction(request, { detail: await dismissBuilder(lab, request.params.id) });
      return reply.status(204).send();
    },
  );

  app.get(
    '/api/builds',
    {
      config: READERS,
      schema: {
        tags,
        summary: 'What the builders were asked to build',
        querystring: pageQuerySchema,
        response: { 200: buildListSchema },
      },
    },
    ({ rights, query }) => listBuilds(lab.db, rights.read, query),
  );
}

function bundleRoutes(app: Api, lab: Lab): void {
  const url = '/api/leases/:id/builds/:build';
  const config = AGENTS;
  const ofBuild = { ...held, params: idParams.extend({ build: z.string() }) };
  const upload = { ...ofBuild, response: NO_CONTENT };

  app.get(
    `${url}/bundle`,
    { config, schema: { ...ofBuild, summary: "Get a bundle's archive" } },
    async (request, reply) => {
      const archive = await openBundle(lab, claimOf(request), request.params.build);
      return reply.type(ARCHIVE_TYPE).send(archive);
    },
  );

  app.put(
    `${url}/bundle`,
    {
      config,
      schema: {
        ...upload,
        summary: `Upload one, as ${ARCHIVE_TYPE}`,
        querystring: bundleUploadSchema,
      },
    },
    async (request, reply) => {
      const bundle = { ...request.query, archive: archiveIn(request) };
      await receiveBundle(lab, claimOf(request), request.params.build, bundle);
      return reply.status(204).send();
    },
  );

  app.put(
    `${url}/failure`,
    { config, schema: { ...upload, summary: 'Say why there is none', body: failedBuildSchema } },
    async (request, reply) => {
      await receiveFailure(lab, claimOf(request), request.params.build, request.body);
      return reply.status(204).send();
    },
  );

  app.post(
    `${url}/drop`,
    { config, schema: { ...upload, summary: 'Have it built again', body: dropRequestSchema } },
    async (request, reply) => {
      await dropBuild(lab, claimOf(request), request.params.build, request.body.reason);
      return reply.status(204).send();
    },
  );
}

function nativeRoutes(app: Api, lab: Lab): void {
  const url = '/api/native/:platform';
  const params = z.object({ platform: platformSchema });

  app.put(
    url,
    {
      config: AGENTS,
      schema: {
        tags,
        summary: `Upload the probe and the layer, as ${ARCHIVE_TYPE}`,
        params,
        querystring: nativeUploadSchema,
        response: NO_CONTENT,
      },
    },
    async (request, reply) => {
      const key = { agentId: agentIdOf(request), platform: request.params.platform };
      await receiveNativeParts(lab, key, { ...request.query, archive: archiveIn(request) });
      return reply.status(204).send();
    },
  );

  app.get(
    url,
    {
      config: JOINERS_AND_AGENTS,
      schema: {
        tags,
        summary: "Find a platform's probe and layer",
        params,
        querystring: nativeQuerySchema,
        response: { 200: nativeArchiveSchema },
      },
    },
    ({ params: { platform }, query }) => findNativeParts(lab.db, platform, query.libc),
  );

  app.get(
    `${url}/:sha256`,
    {
      config: JOINERS_AND_AGENTS,
      schema: {
        tags,
        summary: 'Get their archive',
        params: params.extend({ sha256: checksumSchema }),
      },
    },
    async (request, reply) => {
      const archive = await openNativeParts(lab, request.params);
      return reply.type(ARCHIVE_TYPE).send(archive);
    },
  );
}
