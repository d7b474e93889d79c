import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { moduleIn } from '../../../core/layer/evidence.ts';
import { PACK_TYPE } from '../../../core/protocol/run.ts';
import { OF_JOB, reading, SUBMITTERS } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { notFound } from '../../refusal.ts';
import { packOfJob } from '../../repositories/source-packs.ts';
import { describeJob } from '../../runs/describe.ts';
import { loadJobEvidence } from '../../store/evidence.ts';
import { readMarks } from '../../store/log-marks.ts';
import { findLine, readWindow } from '../../store/log-reading.ts';
import { readLogs } from '../../store/logs.ts';
import { caseTableOf, describeCase } from '../../views/cases.ts';
import { describeJobPage, timingsOfJob } from '../../views/summaries.ts';
import { PLAIN_TEXT, serve } from '../serve.ts';

const JOB_READERS = reading(OF_JOB);

export function jobRoutes(app: FastifyInstance, lab: Lab): void {
  const { db } = lab;

  serve(app, 'GET /api/jobs/:id', JOB_READERS, ({ params }) => describeJob(db, params.id));

  // The next four give a job in parts, so that each stays quick however much went wrong.
  serve(app, 'GET /api/jobs/:id/summary', JOB_READERS, ({ params }) =>
    describeJobPage(db, params.id),
  );

  serve(app, 'GET /api/jobs/:id/timings', JOB_READERS, ({ params }) => timingsOfJob(db, params.id));

  serve(app, 'GET /api/jobs/:id/cases', JOB_READERS, ({ params }) => caseTableOf(db, params.id));

  serve(app, 'GET /api/jobs/:id/case', JOB_READERS, ({ params, query }) =>
    describeCase(lab, params.id, query.name),
  );

  serve(app, 'GET /api/jobs/:id/source', SUBMITTERS, async ({ params }, reply) =>
    reply.type(PACK_TYPE).send(await packOfJob(lab, params.id, [])),
  );

  serve(
    app,
    'GET /api/jobs/:id/shaders/:key',
    JOB_READERS,
    async ({ params: { id, key } }, reply) => {
      const module = moduleIn(await loadJobEvidence(db, id), key);
      if (!module) throw notFound('saved shader', key);
      return reply
        .type('application/octet-stream')
        .header('content-disposition', `attachment; filename="${key}.spv"`)
        .send(Buffer.from(module.base64, 'base64'));
    },
  );
}

export function logRoutes(app: FastifyInstance, { db, files }: Lab): void {
  async function logOf({ id: jobId, attempt: id }: { id: string; attempt: string }) {
    const attempt = await db.attempt.findFirst({ where: { id, task: { jobId } } });
    if (!attempt) throw notFound('attempt', id);
    return attempt;
  }

  serve(app, 'GET /api/jobs/:id/log', JOB_READERS, async ({ params }, reply) => {
    if (!(await db.job.count({ where: params }))) throw notFound('job', params.id);
    const attempts = await db.attempt.findMany({
      where: { task: { jobId: params.id } },
      orderBy: [{ startedAt: 'asc' }, { id: 'asc' }],
    });
    // Once the reply has begun, an outage could only cut it off.
    await files.check();
    return reply.type(PLAIN_TEXT).send(Readable.from(readLogs(files, attempts)));
  });

  serve(app, 'GET /api/jobs/:id/logs/:attempt', JOB_READERS, async ({ params, query }) =>
    readWindow(files, await logOf(params), query),
  );

  serve(app, 'GET /api/jobs/:id/logs/:attempt/marks', JOB_READERS, async ({ params }) =>
    readMarks(db, (await logOf(params)).id),
  );

  serve(app, 'GET /api/jobs/:id/logs/:attempt/find', JOB_READERS, async ({ params, query }) => ({
    offset: await findLine(files, await logOf(params), query.text, query.from),
  }));
}
