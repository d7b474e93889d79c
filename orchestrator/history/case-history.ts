import { groupBy } from '../../core/group-by.ts';
import {
  type CaseTimeline,
  caseTimelineOf,
  flakeRate,
  onsetOf,
  type StoredTransition,
  stateOn,
} from '../../core/history/case-timeline.ts';
import { CASE_STATES } from '../../core/protocol/case-states.ts';
import type { CaseHistory } from '../../core/protocol/history.ts';
import { namesOfSuitesThat, suiteOfCase } from '../../core/suites/registry.ts';
import { notFound } from '../refusal.ts';
import { selectRows } from '../store/bulk.ts';
import type { Database } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';
import { loadPoints } from './data-points.ts';
import { byNight, marksOf, type NightRange, testedPoints } from './night-range.ts';
import { seriesByTrack } from './time-series.ts';

type TrackTurn = StoredTransition & { trackId: number };
type Outcomes = Map<number, Pick<CaseHistory['tracks'][number], 'outcomes' | 'marks'>>;

export async function describeCase(
  db: Database,
  range: NightRange,
  name: string,
): Promise<CaseHistory> {
  const [outcomes, timings] = await Promise.all([
    outcomesOf(db, range, name),
    timingsOf(db, range, name),
  ]);
  if (outcomes.size + timings.size === 0) throw notFound('history of the case', name);
  const tracks = range.tracks.flatMap(({ id, ...track }) => {
    const [tested, timed] = [outcomes.get(id), timings.get(id)];
    const marks = (timed ?? tested)?.marks;
    if (!marks) return [];
    const timing = timed ? { ratio: timed.of('ratio'), reference: timed.of('reference') } : null;
    return [{ ...track, marks, outcomes: tested?.outcomes ?? null, timing }];
  });
  return { name, nights: range.nights, tracks };
}

async function timingsOf(
  db: Database,
  range: NightRange,
  name: string,
): ReturnType<typeof seriesByTrack> {
  const suites = namesOfSuitesThat(({ kind }) => kind === 'performance');
  const found = await Promise.all(suites.map((suite) => seriesByTrack(db, range, suite, name)));
  return new Map(found.flatMap((byTrack) => [...byTrack]));
}

async function outcomesOf(db: Database, range: NightRange, name: string): Promise<Outcomes> {
  const trails = await trailsOf(db, range.repositoryName, name);
  if (trails.size === 0) return new Map();
  const onsets = [...trails.values()].map(onsetOf);
  const suite = suiteOfCase(name);
  const [points, marks, pointOf] = await Promise.all([
    testedPoints(db, range, suite),
    marksOf(db, range, suite),
    loadPoints(db, [...onsets.map((it) => it?.firstBad), ...onsets.map((it) => it?.lastGood)]),
  ]);
  const part: Outcomes = new Map();
  for (const [id, trail] of trails) {
    const states = byNight(range, points.get(id) ?? [], (point) => stateOn(trail, point));
    const onset = onsetOf(trail);
    const outcomes = {
      state: trail.state,
      states,
      firstBad: onset && pointOf(onset.firstBad),
      lastGood: onset?.lastGood ? pointOf(onset.lastGood) : null,
      flakeRate: flakeRate(states),
    };
    part.set(id, { outcomes, marks: marks(id) });
  }
  return part;
}

/** The case's trail on each track that ever had it. */
async function trailsOf(
  db: Database,
  repositoryName: string,
  name: string,
): Promise<Map<number, CaseTimeline>> {
  const known = await db.knownCase.findFirst({ where: { repositoryName, name } });
  if (!known) return new Map();
  const { number } = known;
  const transitions = groupBy(
    await turnsUnderAllNames(db, repositoryName, number),
    (it) => it.trackId,
  );
  const tracks = await db.$queryRaw<{ id: number; code: number }[]>`
    SELECT id, get_byte(states, ${number}::int) AS code FROM "Track"
    WHERE "repositoryName" = ${repositoryName} AND length(states) > ${number}`;
  const trails = new Map<number, CaseTimeline>();
  for (const { id, code } of tracks) {
    const trail = caseTimelineOf(number, CASE_STATES[code] ?? 'absent', transitions.get(id) ?? []);
    if (trail.state !== 'absent' || trail.transitions.length > 0) trails.set(id, trail);
  }
  return trails;
}

async function turnsUnderAllNames(
  db: Database,
  repositoryName: string,
  number: number,
): Promise<TrackTurn[]> {
  const transitions: TrackTurn[] = [];
  // A set's iteration reaches what is added to it meanwhile.
  const numbers = new Set([number]);
  for (const each of numbers) {
    const query = Prisma.sql`
      SELECT "Turn".*, "trackId" FROM "Turn" JOIN "Point" ON id = "pointId"
      WHERE "caseNumber" = ${each} AND "repositoryName" = ${repositoryName}`;
    for (const row of await selectRows<TrackTurn>(db, query)) {
      transitions.push(row);
      if (row.formerNumber !== null) numbers.add(row.formerNumber);
    }
  }
  return transitions;
}
