import type { FastifyInstance } from 'fastify';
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
import { createOnce } from '../idempotency.ts';
import { serve } from '../serve.ts';

const select = { repositoryName: true } as const;
const OF_REGRESSION = scopeOf('regression', (db, id) =>
  db.regression.findUnique({ where: { id }, select }),
);
const OF_BISECTION = scopeOf('bisection', (db, id) =>
  db.bisection.findUnique({ where: { id }, select }),
);

export function regressionRoutes(app: FastifyInstance, lab: Lab): void {
  const { db } = lab;

  serve(app, 'GET /api/regressions', READERS, ({ rights, query }) =>
    listRegressions(db, rights.read, query),
  );

  serve(app, 'GET /api/regressions/:id', reading(OF_REGRESSION), ({ params }) =>
    describeRegression(lab, params.id),
  );

  serve(
    app,
    'POST /api/regressions/:id/acknowledge',
    acting('acknowledge', OF_REGRESSION),
    async (request) => {
      const { params, body } = request;
      noteAction(request, { detail: body.note });
      await acknowledge(lab, params.id, body.note, actorOf(request));
      return describeRegression(lab, params.id);
    },
  );

  serve(
    app,
    'POST /api/regressions/:id/bisect',
    acting('bisect', OF_REGRESSION),
    async (request) => {
      const id = await createOnce(lab, request, (receipt) =>
        bisectAgain(lab, request.params.id, actorOf(request), receipt),
      );
      return describeRegression(lab, id);
    },
  );

  serve(app, 'GET /api/runs/:id/regressions', reading(OF_RUN), ({ params }) =>
    findingsOfNight(db, params.id),
  );

  // It runs any commit in the mirror as trusted code, even a fork's. So it needs what a run needs.
  const submitters = { ...SUBMITTERS, action: 'bisect' };
  serve(app, 'POST /api/repositories/:name/bisections', submitters, async (request) => {
    const id = await createOnce(lab, request, (receipt) =>
      bisectByHand(lab, request.params.name, request.body, actorOf(request), receipt),
    );
    noteAction(request, { subject: id });
    return describeBisection(db, id);
  });

  serve(app, 'GET /api/bisections/:id', reading(OF_BISECTION), ({ params }) =>
    describeBisection(db, params.id),
  );

  serve(
    app,
    'POST /api/bisections/:id/cancel',
    acting('cancel', OF_BISECTION),
    async ({ params }) => {
      await cancelBisection(lab, params.id);
      return describeBisection(db, params.id);
    },
  );
}
