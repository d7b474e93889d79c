import { caseQuerySchema, caseTableSchema, jobCaseSchema } from '../../protocol/job-cases.ts';
import {
  logMarksSchema,
  logMatchSchema,
  logQuerySchema,
  logSearchSchema,
  logWindowSchema,
} from '../../protocol/log.ts';
import { queueSchema } from '../../protocol/queue.ts';
import { runSchema } from '../../protocol/run.ts';
import { runListSchema, runQuerySchema } from '../../protocol/run-list.ts';
import {
  approvalSchema,
  jobPageSchema,
  jobTimingsSchema,
  runSummarySchema,
  successorSchema,
} from '../../protocol/summary.ts';
import { jobDetailSchema, runRequestSchema } from '../requests.ts';
import { tagged } from './declaration.ts';

export const RUN_ROUTES = tagged('runs', {
  'POST /api/runs': {
    summary: 'Submit a run of two uploaded trees',
    body: runRequestSchema,
    reply: runSchema,
    status: 201,
  },
  'GET /api/runs': { summary: 'Find runs', query: runQuerySchema, reply: runListSchema },
  'GET /api/runs/:id': { summary: 'A run and its jobs', reply: runSchema },
  'GET /api/runs/:id/summary': { summary: 'A run in brief', reply: runSummarySchema },
  'POST /api/runs/:id/cancel': { summary: 'Cancel a run', reply: runSchema },
  'POST /api/runs/:id/rerun': { summary: 'Run it again', reply: successorSchema },
  'POST /api/runs/:id/approve': {
    summary: 'Let its commit run as untrusted code',
    body: approvalSchema,
    reply: successorSchema,
  },
  'GET /api/queue': { summary: 'What runs and waits', reply: queueSchema },
  'GET /api/events': { summary: 'Server-sent events that hint at what changed' },
  'GET /api/jobs/:id': { summary: 'A job', reply: jobDetailSchema },
  'GET /api/jobs/:id/summary': { summary: 'A job in brief', reply: jobPageSchema },
  'GET /api/jobs/:id/timings': { summary: 'Its timings', reply: jobTimingsSchema },
  'GET /api/jobs/:id/cases': { summary: 'All its cases', reply: caseTableSchema },
  'GET /api/jobs/:id/case': {
    summary: 'One of its cases',
    query: caseQuerySchema,
    reply: jobCaseSchema,
  },
  'GET /api/jobs/:id/log': { summary: "The log of a job's attempts, as plain text" },
  'GET /api/jobs/:id/source': { summary: "A git pack of a job's two trees" },
  'GET /api/jobs/:id/shaders/:key': {
    summary: 'The SPIR-V that a finding of this job blames, as the driver got it',
  },
});

export const LOG_ROUTES = tagged('logs', {
  'GET /api/jobs/:id/logs/:attempt': {
    summary: "A window on an attempt's log",
    query: logQuerySchema,
    reply: logWindowSchema,
  },
  'GET /api/jobs/:id/logs/:attempt/marks': {
    summary: 'Its lines that matter',
    reply: logMarksSchema,
  },
  'GET /api/jobs/:id/logs/:attempt/find': {
    summary: 'Its next line with some text',
    query: logSearchSchema,
    reply: logMatchSchema,
  },
});
