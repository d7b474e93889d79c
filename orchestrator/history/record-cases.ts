import { opOf } from '../../core/cases/case.ts';
import { holds } from '../../core/cases/packing.ts';
import { type CaseDiff, diffCases } from '../../core/history/case-diff.ts';
import {
  applyNight,
  type ObservedCases,
  type TrackUpdate,
} from '../../core/history/case-transitions.ts';
import { supportChangesOf, supportOf } from '../../core/history/op-support.ts';
import type { CaseChange } from '../../core/protocol/result.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import { insertRows } from '../store/bulk.ts';
import type { Transaction } from '../store/database.ts';
import type { Point, Track } from '../store/generated/client.ts';

/** A flake that has not shown for this many is taken to have gone. */
const RECENT_NIGHTS = 30;

/** Stores how a point's cases differ from what its track knew. `earlier` are its tested points. */
export async function recordCases(
  tx: Transaction,
  { track, point, earlier }: { track: Track; point: Point; earlier: Point[] },
  seen: ObservedCases,
  changes: CaseChange[],
): Promise<CaseDiff & Pick<TrackUpdate, 'failing'>> {
  const { repositoryName } = track;
  const known = await knownNames(tx, repositoryName);
  const night = applyNight({ names: known, states: track.states }, seen);
  const cases = night.names.map((name, number) => ({ repositoryName, number, name }));
  await insertRows(tx, 'KnownCase', cases.slice(known.length));
  await tx.track.update({ where: { id: track.id }, data: { states: night.states } });
  await tx.point.update({ where: { id: point.id }, data: { notRun: night.notRun } });

  const lastRun = (number: number): Point | undefined =>
    earlier.findLast(({ notRun }) => !holds(notRun, number));
  const outcomes = new Map(changes.map(({ name, head }) => [name, head?.outcome]));
  // A first night has thousands of these, and they tell nothing that the states don't.
  const telling = night.transitions.filter(
    (it) => it.before !== 'not-run' || it.now !== 'unsupported',
  );
  const transitions = telling.map((turn) => {
    const name = night.names[turn.caseNumber] ?? '';
    const flake = seen.states.get(name) === 'flaky' ? (outcomes.get(name) ?? 'failed') : null;
    const earlierId = lastRun(turn.formerNumber ?? turn.caseNumber)?.id;
    return { ...turn, pointId: point.id, earlierId, flake };
  });
  await insertRows(tx, 'Turn', transitions);
  if (suiteNamed(point.suite).coversEveryOp) {
    await recordSupport(tx, point, night, earlier.length === 0);
  }
  const diff = diffCases(night, changes, {
    lastRun: (number) => lastRun(number)?.jobId ?? null,
    flakedLately: await flakedOn(tx, earlier.slice(-RECENT_NIGHTS)),
  });
  return { ...diff, failing: night.failing };
}

async function flakedOn(tx: Transaction, points: Point[]): Promise<Set<number>> {
  const where = { flake: { not: null }, pointId: { in: points.map(({ id }) => id) } };
  const flaked = await tx.turn.groupBy({ by: ['caseNumber'], where });
  return new Set(flaked.map(({ caseNumber }) => caseNumber));
}

async function knownNames(tx: Transaction, repositoryName: string): Promise<string[]> {
  const [{ names }] = await tx.$queryRaw<[{ names: string[] | null }]>`
    SELECT json_agg(name ORDER BY number) AS names
    FROM "KnownCase" WHERE "repositoryName" = ${repositoryName}`;
  return names ?? [];
}

async function recordSupport(
  tx: Transaction,
  { id: pointId, trackId }: Point,
  night: TrackUpdate,
  isFirstNight: boolean,
): Promise<void> {
  const moved = new Set(
    night.transitions.map(({ caseNumber }) => opOf(night.names[caseNumber] ?? '')),
  );
  await tx.opSupport.deleteMany({ where: { trackId, op: { in: [...moved] } } });
  const ops = supportOf(night, (op) => isFirstNight || moved.has(op));
  await tx.opSupport.createMany({
    data: ops.map(({ types, ...op }) => ({ trackId, ...op, types })),
  });
  const changes = supportChangesOf(night).map((change) => ({ pointId, ...change }));
  await tx.supportChange.createMany({ data: changes });
}
