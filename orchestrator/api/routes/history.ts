import * as z from 'zod';
import {
  caseHistorySchema,
  caseQuerySchema,
  flakyCasesSchema,
  healthSchema,
  measuresSchema,
  supportQuerySchema,
  supportSchema,
  windowSchema,
} from '../../../core/protocol/history.ts';
import { repositoryNameSchema } from '../../../core/protocol/run.ts';
import { OF_REPOSITORY, reading } from '../../access/rules.ts';
import { describeCase } from '../../history/case-history.ts';
import { describeFlaky } from '../../history/flaky-cases.ts';
import type { NightRange } from '../../history/night-range.ts';
import { latestNights } from '../../history/night-range.ts';
import { describeSupport } from '../../history/op-support.ts';
import { describeHealth } from '../../history/target-health.ts';
import { describeMeasures } from '../../history/time-series.ts';
import type { Lab } from '../../lab.ts';
import { storable } from '../../store/storable.ts';
import type { Api } from '../api.ts';

const paramsSchema = z.object({ name: repositoryNameSchema });

export function historyRoutes(app: Api, { db }: Lab): void {
  function route<Query extends { nights: number }, Reply>(
    path: string,
    summary: string,
    [querystring, reply]: [z.ZodType<Query>, z.ZodType<Reply>],
    describe: (range: NightRange, query: Query) => Promise<Reply>,
  ): void {
    const schema = { tags: ['history'], summary, params: paramsSchema, querystring };
    app.get(
      `/api/repositories/:name/history/${path}`,
      {
        config: reading(OF_REPOSITORY),
        schema: { ...schema, response: { 200: reply as z.ZodType } },
      },
      async (request) => {
        const query = storable(request.query as Query);
        return describe(await latestNights(db, request.params.name, query.nights), query);
      },
    );
  }

  route('health', "Each target's last nights", [windowSchema, healthSchema], (range) =>
    describeHealth(db, range),
  );
  route(
    'case',
    "One case's outcomes and timings",
    [caseQuerySchema, caseHistorySchema],
    (range, { name }) => describeCase(db, range, name),
  );
  route(
    'measures',
    'Library size, build time and suite time',
    [windowSchema, measuresSchema],
    (range) => describeMeasures(db, range),
  );
  route('flaky', 'The flakiest cases', [windowSchema, flakyCasesSchema], (range) =>
    describeFlaky(db, range),
  );
  route(
    'support',
    'Which ops and types work where, and what changed',
    [supportQuerySchema, supportSchema],
    (range, { op }) => describeSupport(db, range, op),
  );
}
