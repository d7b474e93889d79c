import * as z from 'zod';
import {
  logMarksSchema,
  logMatchSchema,
  logQuerySchema,
  logSearchSchema,
  logWindowSchema,
} from '../../../core/protocol/log.ts';
import { OF_JOB, reading } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { notFound } from '../../refusal.ts';
import { readMarks } from '../../store/log-marks.ts';
import { findLine, type Log, readWindow } from '../../store/log-reading.ts';
import { type Api, idParams } from '../api.ts';

const params = idParams.extend({ attempt: z.string() });
const config = reading(OF_JOB);
const ofAttempt = { tags: ['logs'], params };

export function logRoutes(app: Api, { db, files }: Lab): void {
  async function logOf({ id: jobId, attempt: id }: z.infer<typeof params>): Promise<Log> {
    const attempt = await db.attempt.findFirst({ where: { id, task: { jobId } } });
    if (!attempt) throw notFound('attempt', id);
    return attempt;
  }

  app.get(
    '/api/jobs/:id/logs/:attempt',
    {
      config,
      schema: {
        ...ofAttempt,
        summary: "A window on an attempt's log",
        querystring: logQuerySchema,
        response: { 200: logWindowSchema },
      },
    },
    async ({ params, query }) => readWindow(files, await logOf(params), query),
  );

  app.get(
    '/api/jobs/:id/logs/:attempt/marks',
    {
      config,
      schema: { ...ofAttempt, summary: 'Its lines that matter', response: { 200: logMarksSchema } },
    },
    async ({ params }) => readMarks(db, (await logOf(params)).id),
  );

  app.get(
    '/api/jobs/:id/logs/:attempt/find',
    {
      config,
      schema: {
        ...ofAttempt,
        summary: 'Its next line with some text',
        querystring: logSearchSchema,
        response: { 200: logMatchSchema },
      },
    },
    async ({ params, query }) => ({
      offset: await findLine(files, await logOf(params), query.text, query.from),
    }),
  );
}
