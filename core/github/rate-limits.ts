// GitHub lets an App create content 80 times a minute and 500 times an hour, and does not say
// whether an update counts. Here every write does, a failed one too.

/** Why a write is due, the most urgent first. */
export const URGENCIES = [
  'verdict',
  'comment',
  'notice',
  'result',
  'issue',
  'status',
  'progress',
] as const;
export type WriteUrgency = (typeof URGENCIES)[number];

/** A write is timed before it is sent, and GitHub may count it this much later. */
export const REQUEST_TIMEOUT_MS = 15_000;

const MINUTE_MS = 60_000 + REQUEST_TIMEOUT_MS;
const RECENT_MS = 10 * 60_000;
export const HOUR_MS = 60 * 60_000 + REQUEST_TIMEOUT_MS;

/** A kind of write waits while this many were made in the last minute, ten minutes or hour. */
const CEILINGS: Record<WriteUrgency, [minute: number, recent: number, hour: number]> = {
  verdict: [80, 500, 500],
  comment: [75, 500, 498],
  notice: [70, 500, 495],
  result: [70, 500, 495],
  // A night can open many at once, and each notifies people.
  issue: [10, 50, 350],
  // At 500 an hour, ten minutes take 83. These stop well short of that pace, so that a busy hour
  // finds its allowance unspent.
  status: [40, 50, 350],
  progress: [20, 30, 250],
};

/** With more results than this held up, saying that new work is queued must wait for them. */
const MAX_BACKLOG = 24;

/** However long the queue is, this much of an hour's allowance is enough for its verdicts. */
const MAX_RESERVE = 150;

export interface WriteBudget {
  writtenAt: number[];
  /** The runs that have yet to end. A write is kept back for the verdict of each. */
  openRuns: number;
}

/** The write to make now, of those that are due, oldest first. Null when all must wait. */
export function nextWrite<Write extends { urgency: WriteUrgency }>(
  due: Write[],
  { writtenAt, openRuns }: WriteBudget,
  now: number,
): Write | null {
  const within = (window: number): number => writtenAt.filter((at) => at > now - window).length;
  const used = { minute: within(MINUTE_MS), recent: within(RECENT_MS), hour: within(HOUR_MS) };
  const backlog = due.filter(({ urgency }) => urgency === 'result').length;
  for (const urgency of URGENCIES) {
    if (urgency === 'notice' && backlog > MAX_BACKLOG) continue;
    const [minute, recent, hour] = CEILINGS[urgency];
    const reserve = urgency === 'verdict' ? 0 : Math.min(openRuns, MAX_RESERVE);
    if (used.minute >= minute || used.recent >= recent || used.hour + reserve >= hour) continue;
    const write = due.find((each) => each.urgency === urgency);
    if (write) return write;
  }
  return null;
}

const MAX_BACKOFF_SECONDS = 600;

/** The wait after this many failures in a row. */
export function backoffMs(failures: number): number {
  return Math.min(2 ** (failures - 1), MAX_BACKOFF_SECONDS) * 1000;
}

export interface FailedGithubRequest {
  status: number;
  message: string;
  headers: Record<string, string | number | undefined>;
}

/** How long to send nothing after a failed request, or null if the request alone was at fault. */
export function pauseAfter(
  failure: FailedGithubRequest,
  failures: number,
  now: number,
): number | null {
  const { status, message, headers } = failure;
  if (status >= 500) return backoffMs(failures);
  if (status !== 403 && status !== 429) return null;
  const retryAfter = Number(headers['retry-after']);
  if (retryAfter > 0) return retryAfter * 1000;
  const untilReset = Number(headers['x-ratelimit-reset']) * 1000 - now;
  if (headers['x-ratelimit-remaining'] === '0' && untilReset > 0) return untilReset;
  // A 403 may also mean a missing permission.
  if (status === 403 && !/rate limit/i.test(message)) return null;
  return 60_000 * 2 ** Math.min(failures - 1, 5);
}
