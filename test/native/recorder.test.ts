import { describe, expect, test } from 'vitest';
import { FLAVOURS } from './build.ts';
import { HALF, half, TILE, tile, times, underLayer, VK } from './exercise.ts';

describe.each(FLAVOURS)('the %s recorder', (flavour) => {
  const { exercise, exerciseUntil } = underLayer(flavour);

  test('follows a pipeline from its compile to its fence', async () => {
    const run = await exercise([tile('64,2,1'), 'dispatch', 'wait', 'dispatch', 'wait']);
    expect(run.ending).toBe(0);
    expect(run.events().filter(({ event }) => event !== 'totals')).toMatchObject([
      { event: 'start', format: 1, thread: 1 },
      { event: 'device', name: expect.stringContaining('llvmpipe'), result: 0 },
      {
        event: 'compile',
        pipeline: 1,
        shader: TILE.key,
        idBound: TILE.idBound,
        constantIds: [0, 1, 2],
        constants: [64, 2, 1],
      },
      { event: 'compiled', pipeline: 1, result: 0 },
      { event: 'dispatch', pipeline: 1 },
      { event: 'submit', submission: 1, pipelines: [1] },
      { event: 'submit', submission: 2, pipelines: [] },
      { event: 'wait', on: 'fence', submission: 2, pipelines: [1] },
      { event: 'waited', result: 0 },
      { event: 'submit', submission: 3, pipelines: [1] },
      { event: 'submit', submission: 4 },
      { event: 'wait', submission: 4, pipelines: [1] },
      { event: 'waited', result: 0 },
    ]);
    expect(run.events().at(-1)).toMatchObject({ event: 'totals', submissions: 4, waits: 2 });
    expect(run.suspects()).toEqual([]);
  });

  test('counts only what is dispatched and submitted', async () => {
    const ways = ['bound', 'unsubmitted', 'secondary'];
    const run = await exercise([...ways.flatMap((way) => [tile('8'), `dispatch:${way}`]), 'idle']);
    expect(run.events('dispatch')).toMatchObject([{ pipeline: 3 }]);
  });

  test.each([
    ['poll', 'fence'],
    ['semaphore', 'semaphore'],
    ['idle', 'idle'],
  ])('takes `%s` as one wait, which clears its suspects', async (step, on) => {
    const run = await exercise([tile('8'), 'dispatch', step, tile('16'), 'dispatch', step]);
    expect(run.events('wait', 'waited')).toMatchObject([
      { on, pipelines: [1] },
      { result: 0 },
      { on, pipelines: [2] },
      { result: 0 },
    ]);
    expect(run.suspects()).toEqual([]);
  });

  test('keeps the peak of memory', async () => {
    const run = await exercise(['allocate:4096', 'allocate:8192', 'free', 'allocate:1024']);
    expect(run.events('allocate')).toMatchObject([
      { bytes: 4096, liveBytes: 4096, peakBytes: 4096 },
      { bytes: 8192, liveBytes: 12288, peakBytes: 12288 },
      { bytes: 1024, liveBytes: 5120, peakBytes: 12288 },
    ]);
    expect(run.events().at(-1)).toMatchObject({ allocations: 3, liveBytes: 0, peakBytes: 12288 });
  });

  test.each(['wait', 'poll'])(
    'stays small, yet tells of a late `%s` that the driver is stuck in',
    async (step) => {
      const busy = times(1100, 'wait', 'allocate:64', 'free');
      const steps = [...busy, 'allocate:128', tile('8'), 'hold:60000', 'dispatch', step];
      const isStuck = ({ events }) => events('wait').some(({ pipelines }) => pipelines.length > 0);
      const run = await exerciseUntil(steps, {}, isStuck);
      expect(run.ending).toBe('SIGKILL');
      expect(run.events('submit')).toHaveLength(1000);
      expect(run.events('allocate').slice(1000)).toMatchObject([{ peakBytes: 128 }]);
      expect(run.events().at(-1)).toMatchObject({
        event: 'wait',
        submission: 1103,
        pipelines: [1],
      });
      expect(run.events().at(-1).ms).toBeGreaterThanOrEqual(500);
      expect(run.read('pipeline-1.spv')).toEqual(TILE.bytes);
    },
  );

  test('keeps to a timeout, and lets go of a wait that was given up', async () => {
    const run = await exercise([
      tile('8'),
      'hold:60000',
      'dispatch',
      'wait:700',
      tile('8'),
      'quit',
    ]);
    expect(run.results('wait')).toEqual([VK.TIMEOUT]);
    const [waited] = run.events('waited');
    expect(waited.result).toBe(VK.TIMEOUT);
    expect(waited.ms).toBeGreaterThanOrEqual(699);
    expect(run.suspects()).toEqual([]);
  });

  test('lets a long wait succeed', async () => {
    const run = await exercise([tile('8'), 'hold:1000', 'dispatch', 'wait']);
    expect(run.results('wait')).toEqual([0]);
    expect(run.suspects()).toEqual([]);
  });

  test('is right with many threads', async () => {
    const sizes = [1, 2, 3, 4, 5, 6, 7, 8];
    const script = (size) => [tile(`${size}`), ...times(30, 'dispatch', 'poll', 'allocate:64')];
    const run = await exercise(sizes.flatMap((size) => ['+', ...script(size)]).slice(1));
    const compiles = run.events('compile');
    expect(compiles.map(({ constants }) => constants[0]).sort()).toEqual(sizes);
    expect(
      run
        .events('dispatch')
        .map(({ pipeline }) => pipeline)
        .sort(),
    ).toEqual(sizes);
    expect(new Set(run.events('submit').map(({ submission }) => submission)).size).toBe(480);
    for (const { thread, pipeline } of compiles) {
      const own = (...kinds) => run.events(...kinds).filter((event) => event.thread === thread);
      expect(own('submit').flatMap(({ pipelines }) => pipelines)).toEqual(times(30, pipeline));
      expect(own('wait', 'waited').map(({ event }) => event)).toEqual(times(30, 'wait', 'waited'));
    }
    expect(run.events().at(-1)).toMatchObject({ allocations: 240, liveBytes: 0, waits: 240 });
  });

  test("names the pipeline of a stack overflow in the driver's call", async () => {
    const run = await exercise([tile('8'), `overflow:${TILE.file}:16`]);
    expect(run.ending).toBe('SIGSEGV');
    expect(run.events().at(-1)).toMatchObject({ event: 'crash', signal: 11, pipeline: 2 });
    expect(run.suspects()).toEqual(['pipeline-2.spv']);
  });

  test('names the compile that crashed among those under way', async () => {
    const faults = `compile-slow,seconds=60,shader=${TILE.key};compile-slow,seconds=1,shader=${HALF.key};compile-crash`;
    const run = await exercise([tile('8'), '+', half, '+', tile('16')], { faults });
    const guilty = run.events('compile').find(({ shader }) => shader === HALF.key);
    expect(run.events('crash')).toMatchObject([
      { pipeline: guilty.pipeline, thread: guilty.thread },
    ]);
    expect(run.read(`pipeline-${guilty.pipeline}.spv`)).toEqual(HALF.bytes);
  });

  test('blames no pipeline for a crash elsewhere, which goes on as it would have', async () => {
    const run = await exercise([tile('8'), 'abort']);
    expect(run.ending).toBe('SIGABRT');
    expect(run.events('crash')).toEqual([
      { event: 'crash', at: expect.any(Number), thread: 2, signal: 6 },
    ]);
  });

  test('leaves the program running when it cannot write', async () => {
    const env = { VKLAB_LAYER_RECORDING: '/nonexistent' };
    const run = await exercise([tile('8'), 'dispatch', 'wait'], { env });
    expect(run.results('\\w+')).toEqual([0, 0, 0, 0]);
    expect(run.stderr).toContain('vklab layer: cannot write to /nonexistent');
  });

  test('makes only valid calls, as the Khronos layer beneath it sees them', async () => {
    const env = {
      VK_INSTANCE_LAYERS: 'VK_LAYER_VKLAB_lab:VK_LAYER_KHRONOS_validation',
      VK_LOADER_DEBUG: 'layer',
    };
    const waits = ['wait', 'poll', 'semaphore', 'idle'].flatMap((step) => ['dispatch', step]);
    const steps = [tile('8', '16'), ...waits, 'allocate:64', 'hold:700', 'dispatch', 'wait'];
    const valid = await exercise(steps, { env });
    expect(valid.stderr).toMatch(
      /Insert instance layer "?VK_LAYER_KHRONOS.*Insert instance layer "?VK_LAYER_VKLAB/s,
    );
    expect(valid.stdout).not.toContain('Validation');
    expect(valid.ending).toBe(0);
    // This shader needs a feature that was not enabled.
    expect((await exercise([half], { env })).stdout).toContain('Validation Error');
  });
});
