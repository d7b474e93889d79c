import * as z from 'zod';
import { tagged } from './declaration.ts';

const okSchema = z.object({ status: z.literal('ok') });

export const MONITORING_ROUTES = tagged('health', {
  'GET /metrics': { summary: 'Metrics, for Prometheus' },
  'GET /healthz': {
    summary: '200 when the lab serves, 503 while it starts or stops',
    reply: okSchema,
  },
  'GET /readyz': { summary: '200 when its database, queues and store answer too', reply: okSchema },
});
