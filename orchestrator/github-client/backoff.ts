import { RequestError } from 'octokit';
import { pauseAfter } from '../../core/github/rate-limits.ts';
import type { Database } from '../store/database.ts';

/** The request was not sent, because GitHub is down or has asked the lab to wait. */
export class GithubPaused extends Error {}

/** The status of GitHub's answer, or null for an error that is not one. */
export function statusOf(error: unknown): number | null {
  return error instanceof RequestError ? error.status : null;
}

/** Turns a 404 into null. */
export function nullIfNotFound(error: unknown): null {
  if (statusOf(error) === 404) return null;
  throw error;
}

/** Sends a request, unless an earlier failure in any of the lab's processes has called for a pause. */
export async function withBackoff<T>(
  db: Database,
  id: bigint,
  now: () => number,
  send: () => Promise<T>,
): Promise<T> {
  const where = { id };
  const select = { failures: true, pausedUntil: true };
  const { failures, pausedUntil } = await db.installation.findUniqueOrThrow({ where, select });
  if (pausedUntil && pausedUntil.getTime() > now())
    throw new GithubPaused('GitHub is not to be asked.');
  try {
    const response = await send();
    if (failures > 0) await db.installation.update({ where, data: { failures: 0 } });
    return response;
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const { status, message, response } = error;
    const failure = { status, message, headers: response?.headers ?? {} };
    const pause = pauseAfter(failure, failures + 1, now());
    if (pause === null) throw error;
    // Another request may have been told to wait longer.
    const until = new Date(now() + pause);
    await db.installation.updateMany({
      where: { id, OR: [{ pausedUntil: null }, { pausedUntil: { lt: until } }] },
      data: { failures: failures + 1, pausedUntil: until },
    });
    throw status < 500 ? new GithubPaused(message) : error;
  }
}
