import { bisectionRequestSchema } from '../../../core/api/requests.ts';
import { bisectionSchema } from '../../../core/protocol/bisection.ts';
import {
  acknowledgementSchema,
  nightFindingsSchema,
  regressionDetailSchema,
  regressionListSchema,
  regressionQuerySchema,
} from '../../../core/protocol/regression.ts';
import { noteAction } from '../../access/audit.ts';
import { actorOf } from '../../access/guard.ts';
import { acting, OF_RUN, READERS, reading, SUBMITTERS, scopeOf } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { describeBisection } from '../../regressions/describe-bisections.ts';
import {
  describeRegression,
  findingsOfNight,
  listRegressions,
} from '../../regressions/describe-regressions.ts';
import { cancelBisection } from '../../regressions/end-bisection.ts';
import { acknowledge, bisectAgain, bisectByHand } from '../../regressions/user-actions.ts';
import { storable } from '../../store/storable.ts';
import type { Api } from '../api.ts';
import { idParams } from '../api.ts';
import { createOnce } from '../idempotency.ts';
import { byName } from './repositories.ts';

const select = { repositoryName: true } as const;
const OF_REGRESSION = scopeOf('regression', (db, id) =>
  db.regression.findUnique({ where: { id }, select }),
);
const OF_BISECTION = scopeOf('bisection', (db, id) =>
  db.bisection.findUnique({ where: { id }, select }),
);

const tags = ['regressions'];
const onRegression = { tags, params: idParams, response: { 200: regressionDetailSchema } };
const onBisection = { tags, params: idParams, response: { 200: bisectionSchema } };

export function regressionRoutes(app: Api, lab: Lab): void {
  const { db } = lab;
  app.get(
    '/api/regressions',
    {
      config: READERS,
      schema: {
        tags,
        summary: 'Tracked regressions, newest first',
        querystring: regressionQuerySchema,
        response: { 200: regressionListSchema },
      },
    },
    ({ rights, query }) => listRegressions(db, rights.read, storable(query)),
  );

  app.get(
    '/api/regressions/:id',
    {
      config: reading(OF_REGRESSION),
      schema: { ...onRegression, summary: 'A regression, its cases and its bisections' },
    },
    ({ params }) => describeRegression(db, params.id),
  );

  app.post(
    '/api/regressions/:id/acknowledge',
    {
      config: acting('acknowledge', OF_REGRESSION),
      schema: { ...onRegression, summary: 'Say that it is known', body: acknowledgementSchema },
    },
    async (request) => {
      const { params, body } = request;
      noteAction(request, { detail: body.note });
      await acknowledge(lab, params.id, body.note, actorOf(request));
      return describeRegression(db, params.id);
    },
  );

  app.post(
    '/api/regressions/:id/bisect',
    {
      config: acting('bisect', OF_REGRESSION),
      schema: { ...onRegression, summary: 'Search for its cause again' },
    },
    async (request) => {
      const id = await createOnce(lab, request, (receipt) =>
        bisectAgain(lab, request.params.id, actorOf(request), receipt),
      );
      return describeRegression(db, id);
    },
  );

  app.get(
    '/api/runs/:id/regressions',
    {
      config: reading(OF_RUN),
      schema: {
        tags,
        summary: 'The regressions that a night opened, added to or saw fixed',
        params: idParams,
        response: { 200: nightFindingsSchema },
      },
    },
    ({ params }) => findingsOfNight(db, params.id),
  );
}

export function bisectionRoutes(app: Api, lab: Lab): void {
  app.post(
    '/api/repositories/:name/bisections',
    {
      // It runs any commit in the mirror as trusted code, a fork's too, so it takes what a run takes.
      config: { ...SUBMITTERS, action: 'bisect' },
      schema: {
        ...byName,
        tags,
        summary: 'Find the commit to blame between two that the lab holds',
        body: bisectionRequestSchema,
        response: { 201: bisectionSchema },
      },
    },
    async (request, reply) => {
      const id = await createOnce(lab, request, (receipt) =>
        bisectByHand(lab, request.params.name, request.body, actorOf(request), receipt),
      );
      noteAction(request, { subject: id });
      return reply.status(201).send(await describeBisection(lab.db, id));
    },
  );

  app.get(
    '/api/bisections/:id',
    {
      config: reading(OF_BISECTION),
      schema: { ...onBisection, summary: 'A bisection and its steps' },
    },
    ({ params }) => describeBisection(lab.db, params.id),
  );

  app.post(
    '/api/bisections/:id/cancel',
    {
      config: acting('cancel', OF_BISECTION),
      schema: { ...onBisection, summary: 'Cancel a bisection' },
    },
    async ({ params }) => {
      await cancelBisection(lab, params.id);
      return describeBisection(lab.db, params.id);
    },
  );
}
