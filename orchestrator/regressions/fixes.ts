import { isCrashOutsideCases } from '../../core/history/bisection/trial-results.ts';
import type { NightlyDiff } from '../../core/history/nightly-diff.ts';
import type { JobResult } from '../../core/protocol/result.ts';
import type { Sighting } from '../store/generated/client.ts';
import { recordsOf, refreshRecords } from './records.ts';
import type { RegressionTransaction } from './transaction.ts';

/** The failure rate that is assumed for a failure that has turned flaky, since none was measured. */
const ASSUMED_RATE = 0.2;

export function unfixedOn(
  { tx, repositoryName }: RegressionTransaction,
  { target, lineage }: Pick<Sighting, 'target' | 'lineage'>,
): Promise<Sighting[]> {
  return tx.sighting.findMany({ where: { repositoryName, target, lineage, fixedAt: null } });
}

/**
 * Marks what a night shows to be fixed on its target and lineage. `result` is null for a night that
 * left cases out, since a crash outside any case may only happen when those cases run.
 */
export async function noteFixes(
  locked: RegressionTransaction,
  diff: NightlyDiff,
  result: JobResult | null,
): Promise<void> {
  const tracked = await unfixedOn(locked, diff);
  const renamed = new Map(Object.entries(diff.renamed));
  const wasFlaky = new Set(diff.better.filter((it) => it.before === 'flaky').map((it) => it.name));
  const isFixed = fixTest(diff, result);
  const changed: Sighting[] = [];
  for (const sighting of tracked) {
    const name = renamed.get(sighting.name) ?? sighting.name;
    const turnedFlaky = sighting.kind === 'failure' && wasFlaky.has(name);
    if (name === sighting.name && !turnedFlaky) continue;
    const data = { name, ...(turnedFlaky && { kind: 'intermittent', size: ASSUMED_RATE }) };
    changed.push(await locked.tx.sighting.update({ where: { id: sighting.id }, data }));
  }
  await markFixed(locked, tracked.filter(isFixed), diff.tonight.runId);
  await refreshRecords(locked, recordsOf(changed));
}

function fixTest(diff: NightlyDiff, result: JobResult | null): (sighting: Sighting) => boolean {
  const better = new Map(diff.better.map((it) => [it.name, it]));
  const worse = new Map(diff.worse.map(({ name, now }) => [name, now]));
  return ({ watch, kind, name }) => {
    if (watch === 'device') return diff.recoveredDevice.includes(name);
    if (watch !== diff.suite) return false;
    if (kind === 'build') return diff.build?.now === 'mended';
    if (kind === 'slowdown') return diff.recovered.includes(name);
    if (name === '') return isCrashFixed(kind, result);
    // A case that is switched off no longer fails, and one that fails is supported again.
    if (worse.has(name)) return (worse.get(name) === 'unsupported') !== (kind === 'lost-support');
    const { before, now } = better.get(name) ?? {};
    // One pass says little of a failure that comes and goes. A recheck settles that.
    return now === 'absent' || (now === 'passed' && kind !== 'intermittent' && before !== 'flaky');
  };
}

/** For a crash or hang outside any case. As with a case, only a recheck clears a flaky one. */
function isCrashFixed(kind: Sighting['kind'], result: JobResult | null): boolean {
  if (!result || result.verdict === 'unjudged' || kind === 'intermittent') return false;
  return result.counts.passed > 0 && !result.explanations.some(isCrashOutsideCases);
}

/** `runId` is the night that saw them good, or null if no night will test them again. */
export async function markFixed(
  locked: RegressionTransaction,
  sightings: Sighting[],
  runId: string | null,
): Promise<void> {
  if (sightings.length === 0) return;
  await locked.tx.sighting.updateMany({
    where: { id: { in: sightings.map(({ id }) => id) } },
    data: { fixedAt: locked.now, fixedRunId: runId },
  });
  await refreshRecords(locked, recordsOf(sightings));
}
