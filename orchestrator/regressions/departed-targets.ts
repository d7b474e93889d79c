import { groupBy } from '../../core/group-by.ts';
import { AWAY_DAYS } from '../../core/history/target-status.ts';
import { originOf } from '../../core/planning/variants.ts';
import { isFailing, stateAt } from '../../core/protocol/case-states.ts';
import { DAY_MS } from '../../core/retention.ts';
import { type FullNight, lastFullNight } from '../nightly/coverage-gaps.ts';
import type { Transaction } from '../store/database.ts';
import type { Point, Sighting, Track } from '../store/generated/client.ts';
import { markFixed } from './fixes.ts';
import { recordsOf, refreshRecords } from './records.ts';
import type { RegressionTransaction } from './transaction.ts';

// Only a night on its own target and lineage can see a sighting fixed. Where none will run again,
// the sighting would stay open for good, so it follows a renamed target or is closed.

type TrackPoint = Point & { track: Track };

/** Goes by the last night of all targets, once every diff has been taken in. */
export async function settleDepartedTargets(locked: RegressionTransaction): Promise<void> {
  const { tx, repositoryName } = locked;
  const unfixed = await tx.sighting.findMany({ where: { repositoryName, fixedAt: null } });
  const night = unfixed.length > 0 && (await lastFullNight(tx, repositoryName));
  if (!night) return;
  const untested = unfixed.filter((sighting) => !isPlannedIn(night, sighting));
  for (const own of groupBy(
    untested,
    (it) => `${it.target}\n${it.lineage}\n${it.watch}`,
  ).values()) {
    const [{ target, lineage, watch }] = own;
    const last = await tx.point.findFirst({
      where: { track: { repositoryName, target, lineage }, suite: suiteOf(watch) },
      orderBy: { id: 'desc' },
    });
    if (!last || last.at >= night.createdAt) continue;
    const isConfigured = night.jobs.some((job) => originOf(job.target) === originOf(target));
    // A target that only lacks a device, a variant or a suite may soon have it back.
    if (isConfigured && night.createdAt.getTime() - last.at.getTime() < AWAY_DAYS * DAY_MS)
      continue;
    const successor = !isConfigured && (await successorOf(tx, night, own[0], last));
    await (successor ? moveTo(locked, successor, own) : markFixed(locked, own, null));
  }
}

/** The time of the reference build is watched in whichever suite measures it. */
const suiteOf = (watch: string): string | undefined => (watch === 'device' ? undefined : watch);

/** A target that no device fits has one job with no lineage, and none for its variants. */
function isPlannedIn({ jobs }: FullNight, { target, lineage, watch }: Sighting): boolean {
  return jobs.some((job) =>
    job.lineage === null
      ? job.target === originOf(target)
      : job.target === target &&
        job.lineage === lineage &&
        job.suite === (suiteOf(watch) ?? job.suite),
  );
}

/** The night's point of a target on the same devices, which first ran after this one last did. */
async function successorOf(
  tx: Transaction,
  night: FullNight,
  { target, lineage }: Sighting,
  last: Point,
): Promise<TrackPoint | undefined> {
  const track = { lineage, points: { none: { id: { lte: last.id } } } };
  const points = await tx.point.findMany({
    where: { runId: night.id, suite: last.suite, track },
    orderBy: { id: 'asc' },
    include: { track: true },
  });
  const variantOf = (name: string): string => name.slice(originOf(name).length);
  return points.find((point) => variantOf(point.track.target) === variantOf(target));
}

/** A track's first night has none before it to differ from, so its fixes are found here. */
async function moveTo(
  locked: RegressionTransaction,
  point: TrackPoint,
  sightings: Sighting[],
): Promise<void> {
  const { tx, repositoryName } = locked;
  // A time is only slow beside the earlier times of its own track.
  const slowdowns = sightings.filter(({ kind }) => kind === 'slowdown');
  const moving = sightings.filter(({ kind }) => kind !== 'slowdown');
  await markFixed(locked, slowdowns, null);
  const where = { id: { in: moving.map(({ id }) => id) } };
  await tx.sighting.updateMany({ where, data: { target: point.track.target } });
  const known = await tx.knownCase.findMany({
    where: { repositoryName, name: { in: moving.map(({ name }) => name) } },
  });
  const states = new Map(known.map((it) => [it.name, stateAt(point.track.states, it.number)]));
  const isWhole = point.tested && !point.isPartial;
  const fixed = moving.filter(({ kind, name }) => {
    if (kind === 'build') return point.built;
    const state = states.get(name);
    if (state === 'absent') return isWhole;
    if (kind === 'lost-support') return state === 'passed' || (state && isFailing(state));
    return kind === 'failure' && (state === 'passed' || state === 'unsupported');
  });
  await markFixed(locked, fixed, point.runId);
  await refreshRecords(locked, recordsOf(moving));
}
