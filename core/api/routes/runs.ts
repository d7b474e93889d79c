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
  'GET /api/runs': {
    summary: 'Find runs, newest first',
    query: runQuerySchema,
    reply: runListSchema,
  },
  'GET /api/runs/:id': {
    summary: 'A run and its jobs, with every changed case and timing',
    reply: runSchema,
  },
  'GET /api/runs/:id/summary': {
    summary: 'A run in brief: 30 explanations a job, counts by op, and the times of each attempt',
    reply: runSummarySchema,
  },
  'POST /api/runs/:id/cancel': {
    summary: 'Stop what is left of a run, which keeps its confirmed regressions',
    reply: runSchema,
  },
  'POST /api/runs/:id/rerun': {
    summary: 'Repeat a run that is over, unless it is a night or a step of a bisection',
    reply: successorSchema,
  },
  'POST /api/runs/:id/approve': {
    summary: 'Let the `commit` that the body names run as untrusted code',
    body: approvalSchema,
    reply: successorSchema,
  },
  'GET /api/queue': {
    summary: 'The jobs that run and wait: their number, and the first 200',
    reply: queueSchema,
  },
  'GET /api/events': { summary: 'Server-sent events that hint at what changed' },
  'GET /api/jobs/:id': {
    summary: 'A job, with its whole result and its spec',
    reply: jobDetailSchema,
  },
  'GET /api/jobs/:id/summary': { summary: 'A job in brief', reply: jobPageSchema },
  'GET /api/jobs/:id/timings': { summary: "All of a job's timings", reply: jobTimingsSchema },
  'GET /api/jobs/:id/cases': {
    summary: 'Every selected case with its outcome and change, also while the job runs',
    reply: caseTableSchema,
  },
  'GET /api/jobs/:id/case': {
    summary: "One case's change, explanation and line in the log",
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
    summary: "64 KiB of an attempt's log, or `bytes` up to 1 MiB: its end, or at an offset",
    query: logQuerySchema,
    reply: logWindowSchema,
  },
  'GET /api/jobs/:id/logs/:attempt/marks': {
    summary: 'The first 100 lines that show each kind of failure',
    reply: logMarksSchema,
  },
  'GET /api/jobs/:id/logs/:attempt/find': {
    summary: 'The next line with some text',
    query: logSearchSchema,
    reply: logMatchSchema,
  },
});
