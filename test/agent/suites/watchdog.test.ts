import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Watchdog } from '../../../agent/suites/watchdog.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

function watch(cacheBytes = () => 0, limitSeconds = Number.POSITIVE_INFINITY) {
  return new Watchdog({ hangSeconds: 10, limitSeconds }, async () => cacheBytes());
}

it('lets slow progress go on, and stops silence', async () => {
  const watchdog = watch();
  for (let results = 0; results < 20; results++) {
    await pass(9);
    watchdog.feed();
  }
  expect(watchdog.signal.aborted).toBe(false);
  await pass(10);
  expect(watchdog.report()).toMatchObject({
    stoppedFor: 'silence',
    longestWaitSeconds: 9,
    silentSeconds: 10,
  });
});

it('waits longer while the shader cache grows, but not for ever', async () => {
  let bytes = 0;
  const watchdog = watch(() => ++bytes);
  await pass(25);
  expect(watchdog.signal.aborted).toBe(false);
  await pass(10);
  expect(watchdog.report().stoppedFor).toBe('silence');
});

it('stops at the end of the budget', async () => {
  const watchdog = watch(() => 0, 3);
  await pass(3);
  expect(watchdog.report().stoppedFor).toBe('budget');
});
