import { makeBadge } from 'badge-maker';
import { z } from 'zod';
import { targetListSchema } from '../../core/protocol/repository.ts';
import { repositoryNameSchema } from '../../core/protocol/run.ts';
import { OF_REPOSITORY, reading } from '../access/rules.ts';
import type { Lab } from '../lab.ts';
import { targetsOf } from '../views/repositories.ts';
import type { Api } from './api.ts';

const FACES = {
  pass: { message: 'passing', color: 'brightgreen' },
  regression: { message: 'regression', color: 'red' },
  unjudged: { message: 'unjudged', color: 'yellow' },
  none: { message: 'no runs', color: 'lightgrey' },
};

const BADGE_HEADERS = {
  'content-type': 'image/svg+xml; charset=utf-8',
  'content-security-policy': "default-src 'none'",
};

const tags = ['repositories'];
const config = reading(OF_REPOSITORY);
const params = z.object({ name: repositoryNameSchema });

export function targetRoutes(app: Api, { db }: Lab): void {
  app.get(
    '/api/repositories/:name/targets',
    {
      config,
      schema: { tags, params, summary: 'How each last fared', response: { 200: targetListSchema } },
    },
    async ({ params }) => ({ targets: await targetsOf(db, params.name) }),
  );

  app.get(
    '/api/repositories/:name/targets/:target/badge.svg',
    {
      config,
      schema: { tags, params: params.extend({ target: z.string() }), summary: "A target's badge" },
    },
    async ({ params: { name, target } }, reply) => {
      const status = (await targetsOf(db, name)).find((each) => each.name === target);
      const badge = makeBadge({ label: target, ...FACES[status?.verdict ?? 'none'] });
      return reply.headers(BADGE_HEADERS).send(badge);
    },
  );
}
