import { READERS } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import type { Api } from '../api.ts';
import { streamHints } from './events.ts';

/** The last keeps nginx from holding events back. */
const HEADERS = { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' };

export function liveRoutes(app: Api, lab: Lab): void {
  app.get(
    '/api/events',
    {
      config: READERS,
      exposeHeadRoute: false,
      schema: { tags: ['runs'], summary: 'Server-sent events that hint at what changed' },
    },
    async (request, reply) => reply.headers(HEADERS).send(await streamHints(lab, request)),
  );
}
