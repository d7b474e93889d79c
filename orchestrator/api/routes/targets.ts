import { makeBadge } from 'badge-maker';
import type { FastifyInstance } from 'fastify';
import type { Condition } from '../../../core/protocol/repository.ts';
import { OF_REPOSITORY, reading } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { conditionOf, listTargets } from '../../views/targets.ts';
import { serve } from '../serve.ts';

const BADGES: Record<Condition | 'none', { message: string; color: string }> = {
  regression: { message: 'regression', color: 'red' },
  'does-not-build': { message: 'does not build', color: 'red' },
  acknowledged: { message: 'acknowledged', color: 'yellow' },
  failing: { message: 'known failures', color: 'yellow' },
  'seems-slower': { message: 'seems slower', color: 'yellow' },
  unjudged: { message: 'unjudged', color: 'yellow' },
  cancelled: { message: 'cancelled', color: 'yellow' },
  overdue: { message: 'overdue', color: 'yellow' },
  partial: { message: 'partly tested', color: 'yellow' },
  healthy: { message: 'healthy', color: 'brightgreen' },
  away: { message: 'not tested', color: 'lightgrey' },
  none: { message: 'no runs', color: 'lightgrey' },
};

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
      const badge = makeBadge({ label: target, ...BADGES[condition ?? 'none'] });
      return reply.headers(BADGE_HEADERS).send(badge);
    },
  );
}
