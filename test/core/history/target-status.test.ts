import { expect, test } from 'vitest';
import { targetConditionsOf } from '../../../core/history/target-status.ts';

const PASS = { verdict: 'pass', built: true, passed: 9, failing: 0, flaky: 0, worse: 0 };
const dayAt = (day: number) => new Date(Date.UTC(2027, 0, 1 + day)).toISOString();

/** How the target `rtx` stands after these nights, each null or what differs from a clean pass. */
function standingAfter(
  results,
  { suite = 'ops', kind = 'correctness', unfixed = [], latest = [], ...owed } = {},
) {
  const nights = results.map((_, day) => ({ runId: `run-${day}`, commit: null, at: dayAt(day) }));
  const health = results.map((it, day) => it && { ...PASS, jobId: `job-${day}`, ...it });
  const last = { ...nights[results.findLastIndex(Boolean)], reason: 'Its reason.' };
  const tracks = [{ target: 'rtx', lineage: 'RTX', suite, kind, health, latest: last }];
  const [{ status, href }] = targetConditionsOf({
    health: { nights, tracks },
    unfixed,
    latest,
    ...owed,
  });
  return [status, href];
}

const record = (state: string, place = {}) => ({
  id: 'record',
  state,
  places: [{ target: 'rtx', lineage: 'RTX', fixedAt: null, ...place }],
});

test('the last night decides, and a failure that stays is never healthy', () => {
  expect(standingAfter([{ verdict: 'regression' }, {}])).toEqual(['healthy', '/jobs/job-1']);
  expect(standingAfter([{}, { failing: 2 }])).toEqual(['failing', '/jobs/job-1']);
  expect(standingAfter([{ built: false }])[0]).toBe('does-not-build');
  expect(standingAfter([{ verdict: 'unjudged' }])[0]).toBe('unjudged');
  expect(standingAfter([{ worse: 1 }], { suite: 'timing', kind: 'performance' })[0]).toBe(
    'seems-slower',
  );
});

test('an open regression keeps its own target red through the nights that pass', () => {
  const after = (regression) => standingAfter([{ failing: 2 }], { unfixed: [regression] });
  expect(after(record('open'))).toEqual(['regression', '/regressions/record']);
  expect(after(record('acknowledged'))[0]).toBe('acknowledged');
  expect(after(record('open', { lineage: 'Arc' }))[0]).toBe('failing');
  expect(after(record('open', { fixedAt: dayAt(0) }))[0]).toBe('failing');
});

test('a push since the last night can make a target worse, and not better', () => {
  const push = (verdict: string, day: number) => ({
    latest: [{ name: 'rtx', verdict, runId: 'push', at: dayAt(day) }],
  });
  expect(standingAfter([{}], push('regression', 1))).toEqual(['regression', '/runs/push']);
  expect(standingAfter([{}], push('regression', -1))[0]).toBe('healthy');
  expect(standingAfter([{ failing: 1 }], push('pass', 1))[0]).toBe('failing');
});

test('a build that a night or a push broke is shown as such', () => {
  const unfixed = [{ ...record('open'), kind: 'build' }];
  expect(standingAfter([{ built: false }], { unfixed })).toEqual([
    'does-not-build',
    '/regressions/record',
  ]);
  const latest = [
    { name: 'rtx', verdict: 'regression', failsToBuild: true, runId: 'push', at: dayAt(1) },
  ];
  expect(standingAfter([{}], { latest })).toEqual(['does-not-build', '/runs/push']);
});

test('an old pass stops counting', () => {
  expect(standingAfter([{}, ...Array(6).fill(null)])[0]).toBe('healthy');
  expect(standingAfter([{}, ...Array(9).fill(null)])[0]).toBe('away');
});

test('a night that left cases out proves nothing, and does not outweigh a push that regressed', () => {
  expect(standingAfter([{}, { isPartial: true }])[0]).toBe('partial');
  const latest = [{ name: 'rtx', verdict: 'regression', runId: 'push', at: dayAt(-1) }];
  expect(standingAfter([{ isPartial: true }], { latest })).toEqual(['regression', '/runs/push']);
});

test('neither timings alone nor a device that the last full night lacked count as healthy', () => {
  expect(standingAfter([{}], { suite: 'timing', kind: 'performance' })[0]).toBe('partial');
  const lastFullNightAt = dayAt(1);
  expect(standingAfter([{}, {}], { lastFullNightAt })[0]).toBe('healthy');
  expect(standingAfter([{}, null], { lastFullNightAt })[0]).toBe('away');
  expect(standingAfter([{ failing: 1 }, null], { lastFullNightAt })[0]).toBe('failing');
});
