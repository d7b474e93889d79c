import type { Quest, Seen } from './quest.ts';
import type { Complaint } from './trial.ts';

/** Only `proven` is beyond chance. The others steer the search, and a later trial may undo them. */
export type Standing = 'proven' | 'bad' | 'good' | 'skipped';

/**
 * A trial as it bears on the failure that is sought. A wrong result is not that crash, and a crash
 * hides whether the result would be wrong.
 */
export function bearingOn({ fatal }: Seen, trial: Seen): Seen {
  if (fatal === undefined || trial.fatal === undefined || trial.fatal === fatal) return trial;
  return { ...trial, sign: fatal ? 'fine' : 'unclear', size: 0 };
}

/** What the trials so far make of the commits of a line. */
export function standingsOn(line: string[], quest: Quest): Map<string, Standing> {
  const { complaint, seen, unbuilt } = quest;
  const standings = new Map<string, Standing>();
  const onLine = new Set(line);
  const [good] = line;
  for (const trial of seen.filter(({ base, head }) => onLine.has(base) && onLine.has(head))) {
    const isAgainstGood = trial.base === good;
    // Two commits may be equally slow, so a time means something only beside the good one's.
    if (!isAgainstGood && complaint.kind === 'slowdown') continue;
    const found = isAgainstGood ? againstGood(trial, complaint) : againstAnother(trial, complaint);
    if (found && standings.get(found[0]) !== 'proven') standings.set(...found);
  }
  for (const id of unbuilt) if (!standings.has(id)) standings.set(id, 'skipped');
  return standings;
}

function againstGood({ head, sign, size }: Seen, complaint: Complaint): [string, Standing] {
  if (sign === 'worse') return [head, 'proven'];
  if (sign === 'unclear') return [head, 'skipped'];
  return [head, sign === 'suspect' && resembles(size, complaint) ? 'bad' : 'good'];
}

function againstAnother(trial: Seen, complaint: Complaint): [string, Standing] | null {
  if (trial.sign === 'unclear') return null;
  if (trial.sign === 'base-too' && resembles(trial.size, complaint)) return [trial.base, 'bad'];
  return againstGood(trial, complaint);
}

function resembles(size: number, complaint: Complaint): boolean {
  return size > (complaint.kind === 'slowdown' ? Math.sqrt(complaint.size) : complaint.size / 4);
}
