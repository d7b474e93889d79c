import { describe, expect, test } from 'vitest';
import { FLAVOURS } from './build.ts';
import { HALF, half, TILE, tile, times, underLayer, VK } from './exercise.ts';

describe.each(FLAVOURS)('the %s faults', (flavour) => {
  const { exercise, exerciseUntil } = underLayer(flavour);
  const OUT = VK.OUT_OF_DEVICE_MEMORY;

  test('create-device', async () => {
    const run = await exercise([], { faults: 'create-device' });
    expect(run.results('open')).toEqual([VK.INITIALIZATION_FAILED]);
    expect(run.events('fault', 'device')).toMatchObject([
      { kind: 'create-device' },
      { result: VK.INITIALIZATION_FAILED },
    ]);
  });

  test.each([
    ['out-of-memory,nth=2', [0, OUT, 0]],
    ['out-of-memory,from=2', [0, OUT, OUT]],
    [' Out-Of-Memory , NTH = 1 ;out-of-memory,nth=3;\r\n', [OUT, 0, OUT]],
    [`compile-error;hang,shader=${HALF.key}`, [0, 0, 0]],
  ])('%j and three allocations', async (faults, results) => {
    const run = await exercise(times(3, 'allocate:64'), { faults });
    expect(run.results('allocate')).toEqual(results);
    expect(run.events('allocate').map(({ result }) => result)).toEqual(results);
  });

  test('a probability draws alike only with a seed', async () => {
    const draw = async (option) => {
      const faults = `out-of-memory,probability=0.25${option}`;
      return (await exercise(times(400, 'allocate:64'), { faults })).results('allocate');
    };
    const seeded = await draw(',seed=8');
    expect(seeded.filter(Boolean).length / 400).toBeCloseTo(0.25, 1);
    expect(await draw(',seed=8')).toEqual(seeded);
    expect(await draw('')).not.toEqual(await draw(''));
  });

  test('compile-error fails one pipeline of a call, and the others are made', async () => {
    const steps = [tile('1', '2', '3'), 'dispatch', 'wait'];
    const run = await exercise(steps, { faults: 'compile-error,nth=2' });
    expect(run.results('\\w+')).toEqual([0, VK.UNKNOWN, 0, 0]);
    expect(run.events('compiled').map(({ result }) => result)).toEqual([0, VK.UNKNOWN, 0]);
    expect(run.suspects()).toEqual(['pipeline-2.spv']);
  });

  test('compile-crash strikes the named shader', async () => {
    const faults = `compile-crash,shader=${TILE.key.toUpperCase()}`;
    const run = await exercise([half, tile('64,1,1')], { faults, open: 'open:shaderFloat16' });
    expect(run.ending).toBe('SIGSEGV');
    expect(run.events().slice(-3)).toMatchObject([
      { event: 'compile', pipeline: 2, constants: [64, 1, 1] },
      { event: 'fault', kind: 'compile-crash', pipeline: 2 },
      { event: 'crash', signal: 11, pipeline: 2 },
    ]);
    expect(run.suspects()).toEqual(['pipeline-2.spv']);
  });

  test('compile-slow ends well', async () => {
    const run = await exercise([tile('8')], { faults: 'compile-slow,seconds=0.3' });
    expect(run.results('compile')).toEqual([0]);
    expect(run.events('compiled')[0].ms).toBeGreaterThanOrEqual(300);
  });

  test('a compile that is killed leaves its module', async () => {
    const faults = 'compile-slow,seconds=60';
    const run = await exerciseUntil(
      [tile('8')],
      { faults },
      ({ events }) => events('fault').length > 0,
    );
    expect(run.events('compile', 'compiled')).toMatchObject([{ event: 'compile' }]);
    expect(run.read('pipeline-1.spv')).toEqual(TILE.bytes);
  });

  test('device-lost names what was in flight', async () => {
    const steps = [
      tile('1'),
      'dispatch',
      'wait',
      tile('2'),
      'dispatch',
      'idle',
      'poll',
      'dispatch',
    ];
    const run = await exercise(steps, { faults: 'device-lost,nth=2' });
    expect(run.results('dispatch')).toEqual([0, 0, VK.DEVICE_LOST]);
    expect(run.results('(?:wait|idle|poll)')).toEqual([0, VK.DEVICE_LOST, VK.DEVICE_LOST]);
    expect(run.events('lost')).toMatchObject([{ pipelines: [2] }]);
    expect(run.suspects()).toEqual(['pipeline-2.spv']);
    expect(run.ending).toBe(0);
  });

  test.each(['wait', 'poll', 'semaphore', 'idle'])('hang never ends a `%s`', async (step) => {
    const steps = [tile('1'), 'dispatch', 'wait', tile('2'), 'dispatch', step];
    const isStuck = ({ events, suspects }) =>
      events('wait').length === 2 && suspects().includes('pipeline-2.spv');
    const run = await exerciseUntil(steps, { faults: 'hang,nth=2' }, isStuck);
    expect(run.ending).toBe('SIGKILL');
    expect(run.events('wait', 'waited').at(-1)).toMatchObject({ event: 'wait', pipelines: [2] });
  });

  test('hang lets a wait time out, and stalls later work', async () => {
    const steps = [tile('1'), 'dispatch', 'wait:50', 'semaphore:50', 'quit'];
    const run = await exercise(steps, { faults: 'hang' });
    expect(run.results('(?:wait|semaphore)')).toEqual([VK.TIMEOUT, VK.TIMEOUT]);
  });

  test.each([
    ['explode', '`explode` is none of create-device, '],
    [',', '`,` is none of'],
    ['hang,nth', '`nth` must be NAME=VALUE'],
    ['hang,nth=0', '`nth` counts from 1'],
    ['hang,from=-1', '`from` must be a whole number'],
    ['hang,probability=1.5', '`probability` must be from 0 to 1'],
    ['hang,shader=scale', '`shader` must be a key'],
    ['hang,often=1', '`often` is none of'],
    ['compile-slow', '`compile-slow` needs `seconds`'],
    ['compile-slow,seconds=soon', '`seconds` must be a number'],
    [`out-of-memory,shader=${TILE.key}`, '`out-of-memory` takes no `shader`'],
  ])('%j is refused', async (faults, message) => {
    const run = await exercise([], { faults });
    expect(run.results('open')).toEqual([VK.INITIALIZATION_FAILED]);
    expect(run.stderr).toContain(`vklab layer: VKLAB_LAYER_FAULTS: ${message}`);
  });
});
