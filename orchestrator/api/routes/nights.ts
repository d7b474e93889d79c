import { nightRequestSchema } from '../../../core/api/requests.ts';
import {
  nightsQuerySchema,
  nightsSchema,
  startedNightSchema,
} from '../../../core/protocol/night.ts';
import { acting, OF_REPOSITORY, reading } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { describeNight, listNights } from '../../nightly/describe-nights.ts';
import { startNightNow } from '../../nightly/start-night.ts';
import type { Api } from '../api.ts';
import { createOnce } from '../idempotency.ts';
import { byName } from './repositories.ts';

const url = '/api/repositories/:name/nights';
const common = { ...byName, tags: ['nights'] };

export function nightRoutes(app: Api, lab: Lab): void {
  app.get(
    url,
    {
      config: reading(OF_REPOSITORY),
      schema: {
        ...common,
        summary: 'The schedule and the latest nights, those that did not run included',
        querystring: nightsQuerySchema,
        response: { 200: nightsSchema },
      },
    },
    ({ params, query }) => listNights(lab, params.name, query),
  );

  app.post(
    url,
    {
      config: acting('start-night', OF_REPOSITORY),
      schema: {
        ...common,
        summary: 'Start a night now',
        body: nightRequestSchema,
        response: { 201: startedNightSchema },
      },
    },
    async (request, reply) => {
      const runId = await createOnce(lab, request, (receipt) =>
        startNightNow(lab, request.params.name, request.body, receipt),
      );
      return reply.status(201).send(await describeNight(lab.db, runId));
    },
  );
}
