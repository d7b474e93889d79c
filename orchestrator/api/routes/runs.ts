import { Readable } from 'node:stream';
import { jobDetailSchema, runRequestSchema } from '../../../core/api/requests.ts';
import { PACK_TYPE, runSchema } from '../../../core/protocol/run.ts';
import { noteAction } from '../../access/audit.ts';
import { acting, OF_JOB, OF_RUN, reading, SUBMITTERS } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { notFound } from '../../refusal.ts';
import { packOfJob } from '../../repositories/source-packs.ts';
import { describeJob, describeRun } from '../../runs/describe.ts';
import { cancelRun, UNFINISHED } from '../../runs/finish.ts';
import { submitRun } from '../../runs/submit.ts';
import { readLogs } from '../../store/logs.ts';
import type { Api } from '../api.ts';
import { idParams, PLAIN_TEXT } from '../api.ts';
import { createOnce } from '../idempotency.ts';

const tags = ['runs'];
const byId = { tags, params: idParams };

export function runRoutes(app: Api, lab: Lab): void {
  app.post(
    '/api/runs',
    {
      config: { ...SUBMITTERS, action: 'submit' },
      schema: {
        tags,
        summary: 'Submit a run of two uploaded trees',
        body: runRequestSchema,
        response: { 201: runSchema },
      },
    },
    async (request, reply) => {
      const id = await createOnce(
        lab,
        request,
        ({ store }) => submitRun(lab, request.body, { alongside: store }),
        async (id) => (await lab.db.run.count({ where: { id, state: { in: UNFINISHED } } })) > 0,
      );
      noteAction(request, { repository: request.body.repository, subject: id });
      return reply.status(201).send(await describeRun(lab.db, id));
    },
  );

  app.get(
    '/api/runs/:id',
    {
      config: reading(OF_RUN),
      schema: { ...byId, summary: 'A run and its jobs', response: { 200: runSchema } },
    },
    ({ params }) => describeRun(lab.db, params.id),
  );

  app.post(
    '/api/runs/:id/cancel',
    {
      config: acting('cancel', OF_RUN),
      schema: { ...byId, summary: 'Cancel a run', response: { 200: runSchema } },
    },
    async ({ params }) => {
      await cancelRun(lab, params.id);
      return describeRun(lab.db, params.id);
    },
  );

  app.get(
    '/api/jobs/:id',
    {
      config: reading(OF_JOB),
      schema: { ...byId, summary: 'A job', response: { 200: jobDetailSchema } },
    },
    ({ params }) => describeJob(lab.db, params.id),
  );

  app.get(
    '/api/jobs/:id/log',
    {
      config: reading(OF_JOB),
      schema: { ...byId, summary: "The log of a job's attempts, as plain text" },
    },
    async ({ params }, reply) => {
      if (!(await lab.db.job.count({ where: params }))) throw notFound('job', params.id);
      const attempts = await lab.db.attempt.findMany({
        where: { task: { jobId: params.id } },
        orderBy: [{ startedAt: 'asc' }, { id: 'asc' }],
      });
      // Once the reply has begun, an outage could only cut it off.
      await lab.files.check();
      return reply.type(PLAIN_TEXT).send(Readable.from(readLogs(lab.files, attempts)));
    },
  );

  app.get(
    '/api/jobs/:id/source',
    { config: SUBMITTERS, schema: { ...byId, summary: "A git pack of a job's two trees" } },
    async ({ params }, reply) => reply.type(PACK_TYPE).send(await packOfJob(lab, params.id, [])),
  );
}
