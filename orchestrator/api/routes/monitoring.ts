import * as z from 'zod';
import { PUBLIC } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { RequestRefusal } from '../../refusal.ts';
import { databaseTime } from '../../store/database.ts';
import type { Api } from '../api.ts';
import { UNLIMITED } from '../rate-limits.ts';

const tags = ['health'];
const config = { ...PUBLIC, ...UNLIMITED };
const response = { 200: z.object({ status: z.literal('ok') }) };
const OK = { status: 'ok' } as const;

export function healthRoutes(app: Api, lab: Lab, checkQueues: () => Promise<unknown>): void {
  app.get(
    '/healthz',
    { config, schema: { tags, summary: 'Whether the process serves', response } },
    () => OK,
  );

  app.get(
    '/readyz',
    { config, schema: { tags, summary: 'Whether its database, queues and store do', response } },
    async () => {
      await databaseTime(lab.db).catch(() => {
        throw new RequestRefusal(503, 'The database does not answer.');
      });
      await checkQueues().catch(() => {
        throw new RequestRefusal(503, 'The queues do not answer.');
      });
      await lab.files.check();
      return OK;
    },
  );
}
