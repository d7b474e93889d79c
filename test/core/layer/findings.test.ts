import { expect, it } from 'vitest';
import { deathOf } from '../../../core/engine/process/execution.ts';
import { Transcript } from '../../../core/engine/process/transcript.ts';
import { layerVariables } from '../../../core/layer/variables.ts';
import {
  compile,
  compiled,
  event,
  indexOf,
  keyOf,
  ran,
  recordingOf,
} from '../../support/recordings.ts';

const index = indexOf({ add: 'a', scale: 'b', matmul: 'c' });

function findingOf(events, { said = [], ...ending } = {}) {
  const transcript = new Transcript();
  for (const line of said) transcript.push(line, 'stderr');
  const capture = { recording: recordingOf(events), index, saved: new Set([keyOf('scale')]) };
  const exit = { code: null, signal: 'SIGABRT', stoppedFor: null, silentSeconds: 60 };
  return deathOf({ transcript, systemLog: [], capture, ...exit, ...ending }).finding;
}

const stalled = (on) => ({ stoppedFor: 'silence', stall: { on, seconds: 60.2 } });
const TWO_COMPILES = [compile(1, 'add', [32]), compile(2, 'scale', [64, 1, 1], { thread: 2 })];

it('blames a crash on the compile of the thread that died', () => {
  expect(findingOf([...TWO_COMPILES, event('crash', { pipeline: 2 })])).toMatchObject({
    kind: 'driver-crash',
    summary: 'The program crashed in the driver while compiling `scale`, constants 64, 1, 1.',
    shader: {
      name: 'scale',
      stage: 'compile',
      saved: true,
      constants: [64, 1, 1].map((value, id) => ({ id, value })),
    },
  });
});

it.each([
  ['another thread died', [compile(1, 'add', [32]), event('crash', { thread: 3 })]],
  ['several were under way when it was killed', TWO_COMPILES],
])('blames no compile, and lists it, where %s', (_, events) => {
  const finding = findingOf(events);
  expect(finding.kind).toBe('crash');
  expect(finding.shader).toBeUndefined();
  expect(finding.lines).toContain('The driver was still compiling `add`, constant 32.');
});

const allocation = { bytes: 2 ** 30, result: -2, liveBytes: 3 * 2 ** 29, peakBytes: 2 ** 31 };

it.each([
  [
    'driver-crash',
    /while compiling an unidentified shader \(`\w{16}`\), constants 0=8, 7=9/,
    [compile(1, 'other', [8, 9], { constantIds: [0, 7] })],
    { signal: 'SIGKILL' },
  ],
  [
    'pipeline-failure',
    /could not compile `add`, constant 32\.$/,
    [...TWO_COMPILES, compiled(1, -13), event('crash')],
    {},
  ],
  [
    'device-limit',
    /twin refused `add`, constant 32: too much shared memory\.$/,
    [
      compile(1, 'add', [32]),
      event('refused', { what: 'pipeline', pipeline: 1, message: 'too much shared memory' }),
      compiled(1, -3),
    ],
    {},
  ],
  ['pipeline-failure', /spent 60 s on `add`/, TWO_COMPILES, stalled('compile')],
  [
    'gpu-hang',
    /^No fence signalled for 60 s after dispatching `matmul`\.$/,
    [...ran(1, 'add'), ...ran(2, 'matmul'), event('wait', { submission: 2, pipelines: [2] })],
    stalled('fence'),
  ],
  ['gpu-hang', /neither for the GPU nor for a compile/, ran(1, 'add'), { stoppedFor: 'silence' }],
  [
    'device-lost',
    /lost after dispatching `add` and `matmul`/,
    [...ran(1, 'add'), ...ran(2, 'matmul'), event('lost', { pipelines: [1, 2] })],
    {},
  ],
  [
    'device-lost',
    /lost after dispatching `add`/,
    [
      ...ran(1, 'add'),
      compile(2, 'scale', [64], { thread: 2 }),
      event('lost', { pipelines: [1] }),
      event('crash', { thread: 2, pipeline: 2 }),
    ],
    {},
  ],
  [
    'pipeline-failure',
    /could not compile `add`/,
    [...TWO_COMPILES, compiled(1, -13), event('crash', { thread: 2, pipeline: 2 })],
    {},
  ],
  [
    'gpu-hang',
    /time limit.*lost after dispatching `add`/,
    [...ran(1, 'add'), event('lost', { pipelines: [1] })],
    { systemLog: ['Fence expiration time out i915-drmn0:test-backend-ops[100911]:6e!'] },
  ],
  ['init-failure', /create the device \(VkResult -3\)/, [event('device', { result: -3 })], {}],
  [
    'out-of-memory',
    /allocation of 1 GiB failed with 1\.5 GiB in use, after a peak of 2 GiB/,
    [event('allocate', allocation)],
    {},
  ],
  [
    'crash',
    /^(?!.*memory)/,
    [event('allocate', allocation), event('allocate', { ...allocation, result: 0 })],
    {},
  ],
])('finds %s: %s', (kind, summary, events, ending) => {
  expect(findingOf(events, ending)).toMatchObject({
    kind,
    summary: expect.stringMatching(summary),
  });
});

it("loads the layer below a program's own, and takes a shader's name in a fault", () => {
  const env = {
    VK_INSTANCE_LAYERS: 'VK_LAYER_KHRONOS_validation',
    VK_LAYER_PATH: '/sdk',
    VKLAB_LAYER_TWIN: '/unlabelled',
    VKLAB_LAYER_FAULTS: 'hang,shader=add;compile-crash,shader=typo',
  };
  const places = { layer: '/layer', recording: '/scratch', twin: null };
  expect(layerVariables(env, places, index, 'linux')).toEqual({
    VK_INSTANCE_LAYERS: 'VK_LAYER_KHRONOS_validation:VK_LAYER_VKLAB_lab',
    VK_LAYER_PATH: '/sdk:/layer',
    VKLAB_LAYER_RECORDING: '/scratch',
    VKLAB_LAYER_TWIN: '',
    VKLAB_LAYER_FAULTS: `hang,shader=${keyOf('add')};compile-crash,shader=typo`,
  });
  expect(layerVariables({ VK_LAYER_PATH: '' }, places, index, 'linux').VK_LAYER_PATH).toBe(
    '/layer',
  );
  expect(layerVariables({}, places, index, 'linux')).not.toHaveProperty('VKLAB_LAYER_FAULTS');
});
