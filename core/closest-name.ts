import { closestMatch } from 'leven';

/** The known name that this one is likely a misspelling of. */
export function closestName(name: string, known: string[]): string | undefined {
  return closestMatch(name, known, { maxDistance: Math.ceil(Math.min(name.length, 12) / 3) });
}
