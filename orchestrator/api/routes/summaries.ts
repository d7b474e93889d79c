import { caseQuerySchema, caseTableSchema, jobCaseSchema } from '../../../core/protocol/cases.ts';
import {
  jobPageSchema,
  jobTimingsSchema,
  runSummarySchema,
} from '../../../core/protocol/summary.ts';
import { OF_JOB, OF_RUN, reading } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { caseTableOf, describeCase } from '../../views/cases.ts';
import { describeJobPage, summariseRun, timingsOfJob } from '../../views/summaries.ts';
import { type Api, idParams } from '../api.ts';

const byId = { tags: ['runs'], params: idParams };
const config = reading(OF_JOB);

/** A run and its jobs in parts, each of which stays quick however much went wrong. */
export function summaryRoutes(app: Api, lab: Lab): void {
  const { db } = lab;
  app.get(
    '/api/runs/:id/summary',
    {
      config: reading(OF_RUN),
      schema: { ...byId, summary: 'A run in brief', response: { 200: runSummarySchema } },
    },
    ({ params }) => summariseRun(db, params.id),
  );

  app.get(
    '/api/jobs/:id/summary',
    { config, schema: { ...byId, summary: 'A job in brief', response: { 200: jobPageSchema } } },
    ({ params }) => describeJobPage(db, params.id),
  );

  app.get(
    '/api/jobs/:id/timings',
    { config, schema: { ...byId, summary: 'Its timings', response: { 200: jobTimingsSchema } } },
    ({ params }) => timingsOfJob(db, params.id),
  );

  app.get(
    '/api/jobs/:id/cases',
    { config, schema: { ...byId, summary: 'All its cases', response: { 200: caseTableSchema } } },
    ({ params }) => caseTableOf(db, params.id),
  );

  app.get(
    '/api/jobs/:id/case',
    {
      config,
      schema: {
        ...byId,
        summary: 'One of its cases',
        querystring: caseQuerySchema,
        response: { 200: jobCaseSchema },
      },
    },
    ({ params, query }) => describeCase(lab, params.id, query.name),
  );
}
