import type { Progress } from '../protocol/lease.ts';
import { grouped } from '../words.ts';

export function describeProgress({ activity, done, total }: Progress): string {
  return done === undefined || !total
    ? activity
    : `${activity}, ${grouped(done)} of ${grouped(total)}`;
}
