import { isDeepStrictEqual } from 'node:util';
import { max } from 'simple-statistics';
import * as z from 'zod';
import { groupBy } from '../../core/group-by.ts';
import { measuredSymptomSchema } from '../../core/history/bisection/trial.ts';
import { causeKeyOf, titleOf } from '../../core/history/regressions/causes.ts';
import { opsOutsideScope } from '../../core/history/regressions/missed-affected-ops.ts';
import { type Blame, blameSchema, REGRESSION_KINDS } from '../../core/protocol/blame.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import type { RegressionPlace } from '../../core/protocol/regression.ts';
import type { Regression, Sighting } from '../store/generated/client.ts';
import { hint } from '../store/live-updates.ts';
import type { RegressionTransaction } from './transaction.ts';

export const SEARCHING = {
  kind: 'unknown',
  doubt: 'searching',
  why: 'The lab is looking for the cause.',
} satisfies Blame;

const earlierNoteSchema = z.looseObject({ predatesSplit: z.literal(true) });

export function isAcknowledged({ acknowledgement }: Regression): boolean {
  return acknowledgement !== null && !earlierNoteSchema.safeParse(acknowledgement).success;
}

/**
 * What a record's note becomes when its sightings prove to have several causes. If its cause was
 * still sought, nobody can tell which of them the note is about, so it acknowledges none.
 */
export function noteAfterSplit({ acknowledgement, causeKey }: Regression): object | undefined {
  if (causeKey !== null || acknowledgement === null) return undefined;
  return { ...(acknowledgement as object), predatesSplit: true };
}

/** An empty record, to be given its sightings and refreshed in the same transaction. */
export function createRecord(
  { tx, repositoryName, now }: RegressionTransaction,
  blame: Blame,
  origin?: Regression,
): Promise<Regression> {
  const blank = { kind: '', title: '', cases: 0, places: [] };
  const past = {
    openedAt: origin?.openedAt ?? now,
    acknowledgement: origin && noteAfterSplit(origin),
  };
  return tx.regression.create({
    data: { repositoryName, blame, causeKey: causeKeyOf(blame), ...blank, ...past },
  });
}

/** The ids of the records that hold these sightings. */
export function recordsOf(sightings: Sighting[]): string[] {
  return [...new Set(sightings.flatMap(({ regressionId }) => regressionId ?? []))];
}

/** Brings what these records say in line with their sightings. */
export async function refreshRecords(
  { tx, repositoryName }: RegressionTransaction,
  ids: string[],
): Promise<void> {
  const records = await tx.regression.findMany({
    where: { id: { in: ids }, mergedIntoId: null },
    include: { sightings: { orderBy: { id: 'asc' } } },
  });
  for (const { sightings, ...record } of records) {
    const data = summaryOf(record, sightings);
    if (isDeepStrictEqual({ ...record, ...data }, record)) continue;
    await tx.regression.update({ where: { id: record.id }, data });
  }
  if (records.length > 0) await hint(tx, { topic: 'repository', repository: repositoryName });
}

type Summary = Pick<
  Regression,
  'state' | 'kind' | 'title' | 'cases' | 'outsideScope' | 'fixedAt'
> & {
  places: RegressionPlace[];
};

function summaryOf(record: Regression, sightings: Sighting[]): Summary {
  const fixedAt = lastFix(sightings);
  const unfixed = isAcknowledged(record) ? 'acknowledged' : 'open';
  const left = stillShowing(sightings);
  const opCases = sightings.filter(({ watch }) => watch === DEFAULT_SUITE).map(({ name }) => name);
  const byPlace = groupBy(sightings, ({ target, lineage }) => JSON.stringify([target, lineage]));
  return {
    state: fixedAt ? 'fixed' : unfixed,
    kind: REGRESSION_KINDS.find((kind) => left.some((it) => it.kind === kind)) ?? record.kind,
    title: titleOf(left.map((sighting) => measuredSymptomSchema.parse(sighting))),
    cases: countCases(left),
    outsideScope: opsOutsideScope(blameSchema.parse(record.blame), opCases),
    places: [...byPlace.values()].map((own) => {
      const [{ target, lineage, runId, jobId }] = own;
      const fixed = lastFix(own)?.toISOString() ?? null;
      return {
        target,
        lineage,
        cases: countCases(stillShowing(own)),
        runId,
        jobId,
        fixedAt: fixed,
      };
    }),
    fixedAt,
  };
}

/** Those that are not fixed. Once all are, a record tells of all that it was. */
function stillShowing(sightings: Sighting[]): Sighting[] {
  const unfixed = sightings.filter(({ fixedAt }) => fixedAt === null);
  return unfixed.length > 0 ? unfixed : sightings;
}

function countCases(sightings: Sighting[]): number {
  return new Set(sightings.map(({ name }) => name).filter(Boolean)).size;
}

/** Null unless all of them are fixed. */
function lastFix(sightings: Sighting[]): Date | null {
  const times = sightings.flatMap(({ fixedAt }) => fixedAt?.getTime() ?? []);
  return times.length > 0 && times.length === sightings.length ? new Date(max(times)) : null;
}
