import { makeBadge } from 'badge-maker';
import * as z from 'zod';
import { type Condition, targetListSchema } from '../../../core/protocol/repository.ts';
import { repositoryNameSchema } from '../../../core/protocol/run.ts';
import { OF_REPOSITORY, reading } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { conditionOf, listTargets } from '../../views/targets.ts';
import type { Api } from '../api.ts';

const FACES: Record<Condition | 'none', { message: string; color: string }> = {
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

const tags = ['repositories'];
const config = reading(OF_REPOSITORY);
const params = z.object({ name: repositoryNameSchema });

export function targetRoutes(app: Api, lab: Lab): void {
  app.get(
    '/api/repositories/:name/targets',
    {
      config,
      schema: { tags, params, summary: 'How each last fared', response: { 200: targetListSchema } },
    },
    ({ params }) => listTargets(lab, params.name),
  );

  app.get(
    '/api/repositories/:name/targets/:target/badge.svg',
    {
      config,
      schema: { tags, params: params.extend({ target: z.string() }), summary: "A target's badge" },
    },
    async ({ params: { name, target } }, reply) => {
      const condition = await conditionOf(lab, name, target);
      const badge = makeBadge({ label: target, ...FACES[condition ?? 'none'] });
      return reply.headers(BADGE_HEADERS).send(badge);
    },
  );
}
