import type { FastifyInstance } from 'fastify';
import { OF_REPOSITORY, reading } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { conditionOf, listTargets } from '../../views/targets.ts';
import { serve } from '../serve.ts';

const BADGE_HEADERS = {
  'content-type': 'image/svg+xml; charset=utf-8',
  'content-security-policy': "default-src 'none'",
};

export function targetRoutes(app: FastifyInstance, lab: Lab): void {
  const readers = reading(OF_REPOSITORY);

  serve(app, 'GET /api/repositories/:name/targets', readers, ({ params }) =>
    listTargets(lab, params.name),
  );

  serve(
    app,
    'GET /api/repositories/:name/targets/:target/badge.svg',
    readers,
    async ({ params: { name, target } }, reply) => {
      const condition = await conditionOf(lab, name, target);
      // Its tables of letter widths would be a seventh of all that a lab loads at its start.
      const { badgeOf } = await import('../../views/badge.ts');
      return reply.headers(BADGE_HEADERS).send(badgeOf(target, condition ?? 'none'));
    },
  );
}
