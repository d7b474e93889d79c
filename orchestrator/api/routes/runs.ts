import type { FastifyInstance } from 'fastify';
import { noteAction } from '../../access/audit.ts';
import { knownCaller } from '../../access/guard.ts';
import { acting, OF_RUN, READERS, reading, SUBMITTERS } from '../../access/rules.ts';
import { approve, rerun } from '../../github/run-actions.ts';
import type { Lab } from '../../lab.ts';
import { describeRun } from '../../runs/describe.ts';
import { cancelRun, UNFINISHED } from '../../runs/finish.ts';
import { submitRun } from '../../runs/submit.ts';
import { describeQueue } from '../../views/queue.ts';
import { listRuns } from '../../views/run-list.ts';
import { summariseRun } from '../../views/summaries.ts';
import { createOnce } from '../idempotency.ts';
import { serve } from '../serve.ts';

export function runRoutes(app: FastifyInstance, lab: Lab): void {
  const { db } = lab;

  serve(app, 'POST /api/runs', { ...SUBMITTERS, action: 'submit' }, async (request) => {
    const id = await createOnce(
      lab,
      request,
      ({ store }) => submitRun(lab, request.body, { alongside: store }),
      async (id) => (await db.run.count({ where: { id, state: { in: UNFINISHED } } })) > 0,
    );
    noteAction(request, { repository: request.body.repository, subject: id });
    return describeRun(db, id);
  });

  serve(app, 'GET /api/runs', READERS, ({ rights, query }) => listRuns(db, rights.read, query));

  serve(app, 'GET /api/queue', READERS, ({ rights }) => describeQueue(db, rights.read));

  serve(app, 'GET /api/runs/:id', reading(OF_RUN), ({ params }) => describeRun(db, params.id));

  serve(app, 'GET /api/runs/:id/summary', reading(OF_RUN), ({ params }) =>
    summariseRun(db, params.id),
  );

  serve(app, 'POST /api/runs/:id/cancel', acting('cancel', OF_RUN), async ({ params }) => {
    await cancelRun(lab, params.id);
    return describeRun(db, params.id);
  });

  serve(app, 'POST /api/runs/:id/rerun', acting('rerun', OF_RUN), async (request) => {
    const runId = await createOnce(lab, request, (receipt) =>
      rerun(lab, request.params.id, knownCaller(request), receipt),
    );
    return { runId: runId || null };
  });

  serve(app, 'POST /api/runs/:id/approve', acting('approve', OF_RUN), async (request) => {
    const { commit } = request.body;
    noteAction(request, { detail: commit });
    await createOnce(lab, request, (receipt) =>
      approve(lab, request.params.id, commit, knownCaller(request), receipt),
    );
    return { runId: null };
  });
}
