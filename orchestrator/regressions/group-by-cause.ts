import { groupBy } from '../../core/groups.ts';
import { causeKeyOf } from '../../core/history/regressions/causes.ts';
import type { Cause } from '../../core/protocol/bisection.ts';
import type { Blame } from '../../core/protocol/blame.ts';
import type { Regression, Sighting } from '../store/generated/client.ts';
import { createRecord, SEARCHING, sumUp } from './records.ts';
import type { Desk } from './transaction.ts';

const idsOf = (sightings: Sighting[]): { in: number[] } => ({ in: sightings.map(({ id }) => id) });
const symptomOf = ({ kind, name }: Sighting): string => `${kind} ${name}`;

/**
 * Gives a bisection's confirmed sightings a record while their cause is sought. They share the one
 * of any target on which the same is being sought.
 */
export async function openRecord(desk: Desk, bisectionId: string, names: string[]): Promise<void> {
  const { tx, repositoryName } = desk;
  const confirmed = new Set(names);
  const loose = await tx.sighting.findMany({ where: { bisectionId, regressionId: null } });
  const sightings = loose.filter(({ firstName }) => confirmed.has(firstName));
  if (sightings.length === 0) return;
  const symptoms = new Set(sightings.map(symptomOf));
  const sought = await tx.sighting.findMany({
    where: { repositoryName, fixedAt: null, regression: { blame: { equals: SEARCHING } } },
  });
  const alike = sought.find((it) => it.bisectionId === bisectionId || symptoms.has(symptomOf(it)));
  const regressionId = alike?.regressionId ?? (await createRecord(desk, SEARCHING)).id;
  await tx.sighting.updateMany({ where: { id: idsOf(sightings) }, data: { regressionId } });
  await sumUp(desk, [regressionId]);
}

/** Moves each of a bisection's sightings to the record of its cause. */
export async function fileCauses(desk: Desk, bisectionId: string, causes: Cause[]): Promise<void> {
  const { tx } = desk;
  const filed = new Set<number>();
  for (const { symptoms, blame } of causes) {
    const all = await tx.sighting.findMany({ where: { bisectionId }, orderBy: { id: 'asc' } });
    const byName = groupBy(all, ({ firstName }) => firstName);
    const sightings: Sighting[] = [];
    for (const namesakes of symptoms.map(({ name }) => byName.get(name))) {
      if (!namesakes) continue;
      const { id: _, ...copy } = namesakes[0];
      // A case that two commits slowed belongs to two records.
      const unfiled = namesakes.find(({ id }) => !filed.has(id));
      sightings.push(unfiled ?? (await tx.sighting.create({ data: copy })));
    }
    for (const { id } of sightings) filed.add(id);
    await file(
      desk,
      blame.kind === 'unknown' ? await unexplained(desk, sightings, blame) : sightings,
      blame,
    );
  }
}

/**
 * Those of a fruitless search's sightings that need a record which says so. One that was never
 * confirmed is forgotten. One stays where it is if its cause is known from elsewhere, or may yet be,
 * unless the search has ruled that out.
 */
async function unexplained({ tx }: Desk, sightings: Sighting[], blame: Blame): Promise<Sighting[]> {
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

function recordsOf(sightings: Sighting[]): string[] {
  return [...new Set(sightings.flatMap(({ regressionId }) => regressionId ?? []))];
}

/** Puts sightings under the one record of this blame. */
export async function file(desk: Desk, sightings: Sighting[], blame: Blame): Promise<void> {
  if (sightings.length === 0) return;
  const { tx } = desk;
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

  const home = await homeOf(desk, blame, emptied[0], former[0]);
  await tx.sighting.updateMany({
    where: { id: { in: [...moving] } },
    data: { regressionId: home.id },
  });
  for (const record of emptied) if (record.id !== home.id) await merge(desk, record, home);
  await sumUp(desk, [home.id, ...former.map(({ id }) => id)]);
}

async function homeOf(
  desk: Desk,
  blame: Blame,
  emptied?: Regression,
  former?: Regression,
): Promise<Regression> {
  const { tx, repositoryName } = desk;
  const causeKey = causeKeyOf(blame);
  const where = { repositoryName, causeKey, mergedIntoId: null };
  const known = causeKey !== null && (await tx.regression.findFirst({ where }));
  // A timing that found the culprit first knew nothing of its ops.
  const addsOps = blame.kind === 'commit' && blame.affected !== undefined;
  if (known && !addsOps) return known;
  const home = known || emptied;
  if (!home) return createRecord(desk, blame, former);
  return tx.regression.update({ where: { id: home.id }, data: { blame, causeKey } });
}

async function merge({ tx }: Desk, record: Regression, home: Regression): Promise<void> {
  await tx.regression.updateMany({
    where: { OR: [{ id: record.id }, { mergedIntoId: record.id }] },
    data: { mergedIntoId: home.id },
  });
  const acknowledgement = home.acknowledgement ?? record.acknowledgement ?? undefined;
  await tx.regression.update({ where: { id: home.id }, data: { acknowledgement } });
}
