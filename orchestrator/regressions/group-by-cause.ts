import { groupBy } from '../../core/group-by.ts';
import { causeKeyOf } from '../../core/history/regressions/causes.ts';
import type { Cause } from '../../core/protocol/bisection.ts';
import type { Blame } from '../../core/protocol/blame.ts';
import type { Regression, Sighting } from '../store/generated/client.ts';
import {
  createRecord,
  isAcknowledged,
  noteAfterSplit,
  recordsOf,
  refreshRecords,
  SEARCHING,
} from './records.ts';
import type { RegressionTransaction } from './transaction.ts';

// A sighting is one symptom, such as a failing case, on one target. A record (a row of Regression)
// holds all the sightings that have one cause.

const idsOf = (sightings: Sighting[]): { in: number[] } => ({ in: sightings.map(({ id }) => id) });
const symptomOf = ({ kind, name }: Sighting): string => `${kind} ${name}`;

/**
 * Gives a bisection's confirmed sightings a record while the lab looks for their cause. If it is
 * already looking for the same symptom on another target, they join that record.
 */
export async function openRecord(
  locked: RegressionTransaction,
  bisectionId: string,
  names: string[],
): Promise<void> {
  const { tx, repositoryName } = locked;
  const confirmed = new Set(names);
  const unrecorded = await tx.sighting.findMany({ where: { bisectionId, regressionId: null } });
  const sightings = unrecorded.filter(({ firstName }) => confirmed.has(firstName));
  if (sightings.length === 0) return;
  const symptoms = new Set(sightings.map(symptomOf));
  const searching = await tx.sighting.findMany({
    where: { repositoryName, fixedAt: null, regression: { blame: { equals: SEARCHING } } },
  });
  const alike = searching.find(
    (it) => it.bisectionId === bisectionId || symptoms.has(symptomOf(it)),
  );
  const regressionId = alike?.regressionId ?? (await createRecord(locked, SEARCHING)).id;
  await tx.sighting.updateMany({ where: { id: idsOf(sightings) }, data: { regressionId } });
  await refreshRecords(locked, [regressionId]);
}

/** Moves each of a bisection's sightings to the record of its cause. */
export async function assignCauses(
  locked: RegressionTransaction,
  bisectionId: string,
  causes: Cause[],
): Promise<void> {
  const { tx } = locked;
  const assigned = new Set<number>();
  for (const { symptoms, blame } of causes) {
    const all = await tx.sighting.findMany({ where: { bisectionId }, orderBy: { id: 'asc' } });
    const byName = groupBy(all, ({ firstName }) => firstName);
    const sightings: Sighting[] = [];
    for (const sameName of symptoms.map(({ name }) => byName.get(name))) {
      if (!sameName) continue;
      const { id: _, ...copy } = sameName[0];
      // A case that two commits slowed belongs to two records.
      const unassigned = sameName.find(({ id }) => !assigned.has(id));
      sightings.push(unassigned ?? (await tx.sighting.create({ data: copy })));
    }
    for (const { id } of sightings) assigned.add(id);
    const own = blame.kind === 'unknown' ? await unexplained(locked, sightings, blame) : sightings;
    await assignToCause(locked, own, blame);
  }
}

/**
 * After a bisection that found no cause: the sightings that need a record which says so. One that
 * was never confirmed is deleted. One stays in its record if another bisection has found the cause
 * or may still find it, unless this bisection has ruled that cause out.
 */
async function unexplained(
  { tx }: RegressionTransaction,
  sightings: Sighting[],
  blame: Blame,
): Promise<Sighting[]> {
  await tx.sighting.deleteMany({ where: { id: idsOf(sightings), regressionId: null } });
  const confirmed = sightings.filter(({ regressionId }) => regressionId !== null);
  if (causeKeyOf(blame) !== null) return confirmed;
  const covered = await tx.sighting.findMany({
    where: {
      regressionId: { in: recordsOf(sightings) },
      OR: [{ regression: { causeKey: { not: null } } }, { bisection: { state: 'running' } }],
    },
  });
  const keyOf = (sighting: Sighting): string => `${sighting.regressionId} ${symptomOf(sighting)}`;
  const staying = new Set(covered.map(keyOf));
  return confirmed.filter((it) => !staying.has(keyOf(it)));
}

/** Puts sightings under the one record of this blame. */
export async function assignToCause(
  locked: RegressionTransaction,
  sightings: Sighting[],
  blame: Blame,
): Promise<void> {
  if (sightings.length === 0) return;
  const { tx } = locked;
  const former = await tx.regression.findMany({
    where: { id: { in: recordsOf(sightings) } },
    orderBy: { id: 'asc' },
    include: { sightings: true },
  });
  // The same symptom on other targets goes along, until its own search says otherwise.
  const symptoms = new Set(sightings.map(symptomOf));
  const [{ bisectionId } = { bisectionId: null }] = sightings;
  const followers = former
    .filter(({ causeKey }) => causeKey === null)
    .flatMap((record) => record.sightings)
    .filter((it) => it.bisectionId !== bisectionId && symptoms.has(symptomOf(it)));
  const moving = new Set([...sightings, ...followers].map(({ id }) => id));
  const emptied = former.filter((record) => record.sightings.every(({ id }) => moving.has(id)));

  const target = await recordFor(locked, blame, emptied[0], former[0]);
  await tx.sighting.updateMany({
    where: { id: { in: [...moving] } },
    data: { regressionId: target.id },
  });
  for (const record of emptied) if (record.id !== target.id) await merge(locked, record, target);
  for (const record of former.filter((it) => !emptied.includes(it))) {
    const acknowledgement = noteAfterSplit(record);
    if (acknowledgement)
      await tx.regression.update({ where: { id: record.id }, data: { acknowledgement } });
  }
  await refreshRecords(locked, [target.id, ...former.map(({ id }) => id)]);
}

async function recordFor(
  locked: RegressionTransaction,
  blame: Blame,
  emptied?: Regression,
  former?: Regression,
): Promise<Regression> {
  const { tx, repositoryName } = locked;
  const causeKey = causeKeyOf(blame);
  const where = { repositoryName, causeKey, mergedIntoId: null };
  const known = causeKey !== null && (await tx.regression.findFirst({ where }));
  // A timing that found the culprit first knew nothing of its ops.
  const addsOps = blame.kind === 'commit' && blame.affected !== undefined;
  if (known && !addsOps) return known;
  const target = known || emptied;
  if (!target) return createRecord(locked, blame, former);
  return tx.regression.update({ where: { id: target.id }, data: { blame, causeKey } });
}

async function merge(
  { tx }: RegressionTransaction,
  record: Regression,
  target: Regression,
): Promise<void> {
  await tx.regression.updateMany({
    where: { OR: [{ id: record.id }, { mergedIntoId: record.id }] },
    data: { mergedIntoId: target.id },
  });
  const { acknowledgement: standing } = [target, record].find(isAcknowledged) ?? target;
  const acknowledgement = standing ?? record.acknowledgement ?? undefined;
  await tx.regression.update({ where: { id: target.id }, data: { acknowledgement } });
}
