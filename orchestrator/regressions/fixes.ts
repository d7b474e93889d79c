import { isDeath } from '../../core/history/bisection/observe.ts';
import type { News } from '../../core/history/news.ts';
import type { JobResult } from '../../core/protocol/result.ts';
import type { Sighting } from '../store/generated/client.ts';
import { sumUp } from './records.ts';
import type { Desk } from './transaction.ts';

/** What a failure that has begun to come and go is taken to strike at, for want of a count. */
const ASSUMED_RATE = 0.2;

export function unfixedOn(
  { tx, repositoryName }: Desk,
  { target, lineage }: Pick<Sighting, 'target' | 'lineage'>,
): Promise<Sighting[]> {
  return tx.sighting.findMany({ where: { repositoryName, target, lineage, fixedAt: null } });
}

/**
 * Applies a night's good news to what is tracked on its target and lineage. A night that was
 * narrowed has no `result` here: a death outside any case may need the cases that it left out.
 */
export async function noteFixes(desk: Desk, news: News, result: JobResult | null): Promise<void> {
  const tracked = await unfixedOn(desk, news);
  const renamed = new Map(Object.entries(news.renamed));
  const wavering = new Set(news.better.filter((it) => it.before === 'flaky').map((it) => it.name));
  const isFixed = fixTest(news, result);
  const changed: Sighting[] = [];
  for (const sighting of tracked) {
    const name = renamed.get(sighting.name) ?? sighting.name;
    const wavers = sighting.kind === 'failure' && wavering.has(name);
    if (name === sighting.name && !wavers) continue;
    const data = { name, ...(wavers && { kind: 'intermittent', size: ASSUMED_RATE }) };
    changed.push(await desk.tx.sighting.update({ where: { id: sighting.id }, data }));
  }
  await markFixed(desk, tracked.filter(isFixed), news.tonight.runId);
  await sumUp(
    desk,
    changed.map(({ regressionId }) => regressionId),
  );
}

function fixTest(news: News, result: JobResult | null): (sighting: Sighting) => boolean {
  const better = new Map(news.better.map((it) => [it.name, it]));
  const worse = new Map(news.worse.map(({ name, now }) => [name, now]));
  return ({ watch, kind, name }) => {
    if (watch === 'device') return news.recoveredDevice.includes(name);
    if (watch !== news.suite) return false;
    if (kind === 'build') return news.build?.now === 'mended';
    if (kind === 'slowdown') return news.recovered.includes(name);
    if (name === '') return isDeathOver(kind, result);
    // A case that is switched off no longer fails, and one that fails is supported again.
    if (worse.has(name)) return (worse.get(name) === 'unsupported') !== (kind === 'lost-support');
    const { before, now } = better.get(name) ?? {};
    // One pass says little of a failure that comes and goes. A recheck settles that.
    return now === 'absent' || (now === 'passed' && kind !== 'intermittent' && before !== 'flaky');
  };
}

/** For a death outside any case. As with a case, a recheck settles one that comes and goes. */
function isDeathOver(kind: Sighting['kind'], result: JobResult | null): boolean {
  if (!result || result.verdict === 'unjudged' || kind === 'intermittent') return false;
  return result.counts.passed > 0 && !result.explanations.some(isDeath);
}

export async function markFixed(desk: Desk, sightings: Sighting[], runId: string): Promise<void> {
  if (sightings.length === 0) return;
  await desk.tx.sighting.updateMany({
    where: { id: { in: sightings.map(({ id }) => id) } },
    data: { fixedAt: desk.now, fixedRunId: runId },
  });
  await sumUp(
    desk,
    sightings.map(({ regressionId }) => regressionId),
  );
}
