import { bisectionSchema } from '../../protocol/bisection.ts';
import {
  caseHistorySchema,
  caseNamesSchema,
  caseQuerySchema,
  caseSearchSchema,
  flakyCasesSchema,
  healthSchema,
  measuresSchema,
  supportQuerySchema,
  supportSchema,
  windowSchema,
} from '../../protocol/history.ts';
import { nightsQuerySchema, nightsSchema, startedNightSchema } from '../../protocol/night.ts';
import {
  acknowledgementSchema,
  nightFindingsSchema,
  regressionDetailSchema,
  regressionListSchema,
  regressionQuerySchema,
} from '../../protocol/regression.ts';
import { bisectionRequestSchema, nightRequestSchema } from '../requests.ts';
import { tagged } from './declaration.ts';

export const NIGHT_ROUTES = tagged('nights', {
  'GET /api/repositories/:name/nights': {
    summary: 'The schedule and the latest nights, those that did not run included',
    query: nightsQuerySchema,
    reply: nightsSchema,
  },
  'POST /api/repositories/:name/nights': {
    summary: 'Start a night now',
    body: nightRequestSchema,
    reply: startedNightSchema,
    status: 201,
  },
});

export const HISTORY_ROUTES = tagged('history', {
  'GET /api/repositories/:name/history/health': {
    summary: "Each target's last nights",
    query: windowSchema,
    reply: healthSchema,
  },
  'GET /api/repositories/:name/history/case': {
    summary: "One case's outcomes and timings",
    query: caseQuerySchema,
    reply: caseHistorySchema,
  },
  'GET /api/repositories/:name/history/cases': {
    summary: 'Find cases by their op and parameters',
    query: caseSearchSchema,
    reply: caseNamesSchema,
  },
  'GET /api/repositories/:name/history/measures': {
    summary: 'Library size, build time and suite time',
    query: windowSchema,
    reply: measuresSchema,
  },
  'GET /api/repositories/:name/history/flaky': {
    summary: 'The flakiest cases',
    query: windowSchema,
    reply: flakyCasesSchema,
  },
  'GET /api/repositories/:name/history/support': {
    summary: 'Which ops and types work where, and what changed',
    query: supportQuerySchema,
    reply: supportSchema,
  },
});

export const REGRESSION_ROUTES = tagged('regressions', {
  'GET /api/regressions': {
    summary: 'Tracked regressions, newest first',
    query: regressionQuerySchema,
    reply: regressionListSchema,
  },
  'GET /api/regressions/:id': {
    summary: 'A regression, its cases and its bisections',
    reply: regressionDetailSchema,
  },
  'POST /api/regressions/:id/acknowledge': {
    summary: 'Say that it is known',
    body: acknowledgementSchema,
    reply: regressionDetailSchema,
  },
  'POST /api/regressions/:id/bisect': {
    summary: 'Search for its cause again',
    reply: regressionDetailSchema,
  },
  'GET /api/runs/:id/regressions': {
    summary: 'The regressions that a night opened, added to or saw fixed',
    reply: nightFindingsSchema,
  },
  'POST /api/repositories/:name/bisections': {
    summary: 'Find the commit to blame between two that the lab holds',
    body: bisectionRequestSchema,
    reply: bisectionSchema,
    status: 201,
  },
  'GET /api/bisections/:id': { summary: 'A bisection and its steps', reply: bisectionSchema },
  'POST /api/bisections/:id/cancel': { summary: 'Cancel a bisection', reply: bisectionSchema },
});
