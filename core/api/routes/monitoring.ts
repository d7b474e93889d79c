import * as z from 'zod';
import { tagged } from './declaration.ts';

const okSchema = z.object({ status: z.literal('ok') });

export const MONITORING_ROUTES = tagged('health', {
  'GET /metrics': { summary: 'Metrics, for Prometheus' },
  'GET /healthz': { summary: 'Whether the process serves', reply: okSchema },
  'GET /readyz': { summary: 'Whether its database, queues and store do', reply: okSchema },
});
