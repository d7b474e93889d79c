import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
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

describe('with the layer', () => {
  const WATCH = { hangSeconds: 10, compileSeconds: 100, limitSeconds: Number.POSITIVE_INFINITY };

  async function observe(watchdog, seconds, activity) {
    for (let ms = 0; ms < seconds * 1000; ms += watchdog.lookEveryMs) {
      await vi.advanceTimersByTimeAsync(watchdog.lookEveryMs);
      watchdog.observe({ compiling: false, wait: null, ...activity });
    }
  }

  it('waits for a compile, and then gives the case its whole timeout', async () => {
    const watchdog = new Watchdog(WATCH, async () => 0);
    await observe(watchdog, 90, { compiling: true });
    await observe(watchdog, 9, {});
    expect(watchdog.signal.aborted).toBe(false);
    await observe(watchdog, 2, {});
    expect(watchdog.report()).toMatchObject({ stoppedFor: 'silence', stall: undefined });
  });

  it('gives up on a compile that never ends', async () => {
    const watchdog = new Watchdog(WATCH, async () => 0);
    await observe(watchdog, 102, { compiling: true });
    expect(watchdog.report()).toMatchObject({ stoppedFor: 'silence', stall: { on: 'compile' } });
  });

  it.each([
    ['a case has three timeouts', { hangSeconds: 30, fenceSeconds: 10 }, false],
    ['other threads compile', {}, true],
  ])('cuts a wait for one fence short, though %s', async (_, watch, compiling) => {
    let bytes = 0;
    const watchdog = new Watchdog({ ...WATCH, ...watch }, async () => ++bytes);
    await observe(watchdog, 11, { compiling, wait: { submission: 1, suspects: [] } });
    expect(watchdog.report().stall).toEqual({ on: 'fence', seconds: 10 });
  });

  it('lets fences that do signal add up to more than that', async () => {
    const watchdog = new Watchdog({ ...WATCH, hangSeconds: 30, fenceSeconds: 10 }, async () => 0);
    for (const submission of [1, 2, 3]) await observe(watchdog, 9, { wait: { submission } });
    expect(watchdog.signal.aborted).toBe(false);
  });
});
