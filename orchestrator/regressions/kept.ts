import type { Transaction } from '../store/database.ts';

/** The runs that an unfixed regression or a running bisection points to, which retention keeps. */
export async function runsKeptByRegressions(db: Transaction): Promise<string[]> {
  const unfixed = { regression: { state: { not: 'fixed' } } } as const;
  const nights = await db.sighting.groupBy({ by: ['runId'], where: unfixed });
  const bisections = await db.bisection.findMany({
    where: { OR: [{ state: 'running' }, { sightings: { some: unfixed } }] },
    select: { runId: true, steps: { select: { runId: true } } },
  });
  const steps = bisections.flatMap((bisection) => bisection.steps);
  return [...new Set([...nights, ...bisections, ...steps].map(({ runId }) => runId))];
}
