import { groupBy } from '../../core/group-by.ts';
import { symptomSchema } from '../../core/protocol/blame.ts';
import {
  type NightFindings,
  type Regression,
  type RegressionDetail,
  type RegressionList,
  type RegressionQuery,
  regressionSchema,
} from '../../core/protocol/regression.ts';
import { type Explanation, jobResultSchema } from '../../core/protocol/result.ts';
import { type AllowedRepositories, within } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';
import { notFound } from '../refusal.ts';
import { CANCELLABLE } from '../runs/finish.ts';
import type { Transaction } from '../store/database.ts';
import type { Regression as RegressionRow, Sighting } from '../store/generated/client.ts';
import { pageAfter, pageOf } from '../store/paging.ts';
import { describeBisections, narrowBisection } from './describe-bisections.ts';
import { describeFixes } from './describe-fixes.ts';
import { isAcknowledged } from './records.ts';

/** The id of a record that was merged leads to the one that it became part of. */
export async function findRecord(db: Transaction, id: string): Promise<RegressionRow> {
  const record = await db.regression.findUnique({ where: { id } });
  if (!record) throw notFound('regression', id);
  return record.mergedIntoId ? findRecord(db, record.mergedIntoId) : record;
}

function summariseRegression(record: RegressionRow): Regression {
  return regressionSchema.parse({
    ...record,
    ...(!isAcknowledged(record) && {
      acknowledgement: null,
      earlierNote: record.acknowledgement ?? undefined,
    }),
    repository: record.repositoryName,
    openedAt: record.openedAt.toISOString(),
    updatedAt: record.updatedAt.toISOString(),
    fixedAt: record.fixedAt?.toISOString() ?? null,
  });
}

export async function listRegressions(
  db: Transaction,
  reach: AllowedRepositories,
  query: RegressionQuery,
): Promise<RegressionList> {
  const { repository, state, target, case: name } = query;
  const { where, ...page } = pageAfter(query);
  const rows = await db.regression.findMany({
    where: {
      ...where,
      AND: [{ repositoryName: within(reach) }, { repositoryName: repository }],
      state: state === 'unfixed' ? { not: 'fixed' } : state,
      // A merged record has no sightings left.
      sightings: { some: { target, name } },
    },
    ...page,
  });
  const { items, next } = pageOf(rows, query);
  return { regressions: items.map(summariseRegression), next };
}

export async function describeRegression(lab: Lab, id: string): Promise<RegressionDetail> {
  const { db } = lab;
  const record = await findRecord(db, id);
  const own = { regressionId: record.id };
  const sightings = await db.sighting.findMany({ where: own, orderBy: { id: 'asc' } });
  const latest = await db.bisection.findMany({
    where: { sightings: { some: own } },
    select: { id: true, firstId: true },
  });
  const firsts = { in: latest.map((it) => it.firstId ?? it.id) };
  const bisections = await describeBisections(db, { OR: [{ id: firsts }, { firstId: firsts }] });
  const names = new Set(sightings.map(({ firstName }) => firstName));
  const gravest = sightings.filter(({ kind }) => kind === record.kind);
  const worst = gravest.find(({ fixedAt }) => !fixedAt) ?? gravest[0];
  const explanation = worst && (await explanationOf(db, worst));
  return {
    ...summariseRegression(record),
    symptoms: [...groupBy(sightings, ({ kind, name }) => `${kind} ${name}`).values()].map(
      symptomOf,
    ),
    finding: explanation?.finding ?? null,
    command: explanation?.command ?? null,
    bisections: await Promise.all(bisections.map((it) => narrowBisection(db, it, names))),
    fixes: await describeFixes(lab, sightings),
  };
}

function symptomOf(sightings: [Sighting, ...Sighting[]]): RegressionDetail['symptoms'][number] {
  const symptom = symptomSchema.parse(sightings[0]);
  const unfixed = sightings.filter(({ fixedAt }) => fixedAt === null);
  return {
    ...symptom,
    targets: [...new Set(unfixed.map(({ target }) => target))],
    ratio: symptom.kind === 'slowdown' ? Math.max(...sightings.map(({ size }) => size)) : null,
  };
}

async function explanationOf(
  db: Transaction,
  { jobId, firstName }: Sighting,
): Promise<Explanation | undefined> {
  const job = await db.job.findUnique({ where: { id: jobId }, select: { result: true } });
  const { data } = jobResultSchema.pick({ explanations: true }).safeParse(job?.result);
  return data?.explanations.find(({ cases }) =>
    firstName === '' ? cases.length === 0 : cases.includes(firstName),
  );
}

/** Read in the order in which work moves on, so that none is missed between two stages. */
export async function findingsOfNight(db: Transaction, runId: string): Promise<NightFindings> {
  const running = await db.run.count({ where: { id: runId, state: { in: CANCELLABLE } } });
  const unread = await db.point.count({ where: { runId, news: { isNot: null } } });
  const bisections = await describeBisections(db, { runId, state: 'running' });
  const records = await db.regression.findMany({
    where: { sightings: { some: { OR: [{ runId }, { fixedRunId: runId }] } } },
    orderBy: { id: 'asc' },
  });
  const settled = running + unread + bisections.length === 0;
  return { regressions: records.map(summariseRegression), bisections, settled };
}
