import { groupBy } from '../../core/groups.ts';
import { complaintSchema } from '../../core/history/bisection/trial.ts';
import { inquirySchema } from '../../core/history/regressions/inquiry.ts';
import type { Lead } from '../../core/history/regressions/leads.ts';
import { blameSchema } from '../../core/protocol/blame.ts';
import type { History } from '../mirrors/commit-history.ts';
import type { Sighting } from '../store/generated/client.ts';
import type { Desk } from './transaction.ts';

/** Sightings whose culprit the branch has lost, and the search for what causes them now. */
export interface Orphans {
  sightings: Sighting[];
  lead: Lead;
}

/** After a force-push a case can go on failing, and history then sees no change in it. */
export async function orphansAmong(
  { tx }: Desk,
  history: History,
  tracked: Sighting[],
  tip: string,
): Promise<Orphans[]> {
  const orphans: Orphans[] = [];
  const groups = groupBy(
    tracked,
    ({ regressionId, bisectionId }) => `${regressionId} ${bisectionId}`,
  );
  for (const sightings of groups.values()) {
    const [{ id }] = sightings;
    const { regression, bisection } = await tx.sighting.findUniqueOrThrow({
      where: { id },
      select: { regression: { select: { blame: true } }, bisection: { select: { inquiry: true } } },
    });
    const culprit = regression && lastSuspectOf(regression.blame);
    if (!culprit || !bisection || !(await history.find(culprit))) continue;
    const shared = await history.mergeBase(culprit, tip);
    if (shared === culprit) continue;
    const complaints = sightings.map((sighting) => complaintSchema.parse(sighting));
    const { neighbours } = inquirySchema.parse(bisection.inquiry);
    const confirmed = complaints.map(({ name }) => name);
    const lead = { complaints, confirmed, neighbours, differences: [], behindReference: [] };
    orphans.push({ sightings, lead: { ...lead, good: shared ?? culprit } });
  }
  return orphans;
}

function lastSuspectOf(stored: unknown): string | null {
  const blame = blameSchema.parse(stored);
  if (blame.kind === 'commit') return blame.commit.id;
  return blame.kind === 'range' ? blame.bad.id : null;
}
