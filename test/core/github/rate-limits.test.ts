import { expect, test } from 'vitest';
import { dueChecks, dueComment } from '../../../core/github/pending-updates.ts';
import { nextWrite, pauseAfter } from '../../../core/github/rate-limits.ts';
import { job, report } from './reports.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const TARGETS = [...'abcdefgh'];

/** Its targets start a minute after it opens and end from 5 to 12 minutes after. One in 5 is red. */
function reportAt(now, { number, opened }) {
  const jobs = TARGETS.map((target, index) => {
    if (now < opened + MINUTE) return { ...job(target, null), state: 'queued' };
    const verdict = number % 5 === 0 ? 'regression' : 'pass';
    return job(target, now >= opened + (5 + index) * MINUTE ? verdict : null);
  });
  return report(jobs, { id: `pull-${number}` });
}

/** Publishes as the lab does, on a clock of its own, until nothing is left to write. */
function simulate(openings: number[]) {
  const written = new Map();
  const writes = [];
  const times = [];
  const lookup = (key) => written.get(key);
  const dueOf = (pull, now) => {
    const current = reportAt(now, pull);
    const comment = { reply: null, current, experiments: [], asked: false };
    return [
      ...dueChecks(current, 'none', lookup, now),
      ...dueComment(`${current.id}/comment`, comment, lookup, now),
    ].map((post) => ({ ...post, pull }));
  };
  let open = openings.map((opened, number) => ({ number, opened }));
  for (let now = 0; open.length > 0; now += 20 * SECOND) {
    let due = open.flatMap((pull) => (pull.opened <= now ? dueOf(pull, now) : []));
    const busy = new Set(due.map(({ pull }) => pull));
    open = open.filter((pull) => busy.has(pull) || now < pull.opened + 12 * MINUTE);
    const running = open.filter(({ opened }) => opened <= now && now < opened + 12 * MINUTE);
    const next = () => nextWrite(due, { writtenAt: times, openRuns: running.length }, now);
    for (let post = next(); post; post = next()) {
      written.set(post.key, { ...post, at: now });
      writes.push({ ...post, age: now - post.pull.opened });
      times.push(now);
      due = due.toSpliced(due.indexOf(post), 1);
    }
  }
  const most = (window) =>
    Math.max(...times.map((end) => times.filter((at) => at <= end && at >= end - window).length));
  const finals = writes.filter(({ final }) => final);
  const latest = (some) => Math.max(...some.map(({ age }) => age)) / MINUTE;
  const main = ({ check }) => check?.name === 'vklab';
  return {
    writes,
    finals: finals.length,
    perMinute: most(MINUTE),
    perHour: most(60 * MINUTE),
    verdictAfter: latest(finals.filter(main)),
    allAfter: latest(finals),
  };
}

test('50 pull requests an hour on 8 targets stay inside the limits, hour after hour', () => {
  const day = simulate(Array.from({ length: 200 }, (_, index) => index * 72 * SECOND));
  expect(day.finals).toBe(200 * 9 + 40);
  expect(day.perMinute).toBeLessThanOrEqual(80);
  expect(day.perHour).toBeLessThanOrEqual(500);
  // The last target ends after 12 minutes.
  expect(day.verdictAfter).toBeLessThan(13);
  expect(day.allAfter).toBeLessThan(25);
});

test('a flood is delayed and not lost', () => {
  const flood = simulate(Array(70).fill(0));
  expect(flood.finals).toBe(70 * 9 + 14);
  expect(flood.perMinute).toBeLessThanOrEqual(80);
  expect(flood.perHour).toBeLessThanOrEqual(500);
  expect(flood.verdictAfter).toBeLessThan(15);
});

test('a lone pull request shows every check queued, running and done without delay', () => {
  const { writes, allAfter } = simulate([0]);
  for (const state of ['queued', 'running', 'regression']) {
    const shown = writes.filter(({ check }) => check?.state === state);
    expect(new Set(shown.map(({ key }) => key)).size).toBe(9);
  }
  expect(allAfter).toBe(12);
});

test.each([
  [429, '', { 'retry-after': '7' }, 1, 7],
  [403, '', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1300' }, 1, 300],
  [403, 'You have exceeded a secondary rate limit', {}, 1, 60],
  [429, '', {}, 3, 240],
  [502, '', {}, 4, 8],
  [403, 'Resource not accessible by integration', { 'x-ratelimit-remaining': '9' }, 1, null],
  [422, '', {}, 1, null],
])('%i %s %j, failure %i, pauses for %s seconds', (status, message, headers, failures, seconds) => {
  const pause = pauseAfter({ status, message, headers }, failures, 1000 * SECOND);
  expect(pause).toBe(seconds && seconds * SECOND);
});
