import prettyMs from 'pretty-ms';
import { type ReactNode, useEffect, useState } from 'react';

const MINUTE = 60_000;
const WEEK = 7 * 24 * 60 * MINUTE;

const DAY = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });
const MOMENT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });

export const dayOf = (time: string | number): string => DAY.format(new Date(time));
export const momentOf = (time: string): string => MOMENT.format(new Date(time));

/** Such as `2m 5s`. */
export function lengthOf(milliseconds: number): string {
  return prettyMs(Math.max(milliseconds, 0), {
    unitCount: 2,
    secondsDecimalDigits: milliseconds < 10_000 ? 1 : 0,
  });
}

/** The present time, renewed this often, or never. */
export function useNow(everyMs: number | null): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (everyMs === null) return;
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** Such as `5m ago`, or the day once a week has passed. */
export function Ago({ time }: { time: string }): ReactNode {
  const age = useNow(MINUTE / 2) - Date.parse(time);
  const recently = age < MINUTE ? 'just now' : `${prettyMs(age, { compact: true })} ago`;
  return (
    <time className="nowrap" dateTime={time} title={momentOf(time)}>
      {age < WEEK ? recently : dayOf(time)}
    </time>
  );
}

/** How long something took, or has taken so far. */
export function Elapsed({ from, to }: { from: string; to: string | null }): ReactNode {
  const now = useNow(to ? null : 1000);
  return <span className="nowrap">{lengthOf((to ? Date.parse(to) : now) - Date.parse(from))}</span>;
}
