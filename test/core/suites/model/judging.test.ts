import { describe, expect, test } from 'vitest';
import { rowsOf, USUAL } from '../../../../core/suites/model/matrix.ts';
import { simulate } from './simulation.ts';

const faulty = (does, when = '') => ({ faults: [{ does, when }] });
const both = (side) => ({ base: side, head: side });

test('a clean change passes every check under every setting, and base only lists its devices', () => {
  const { result, launches } = simulate();
  expect(result).toMatchObject({ verdict: 'pass', counts: { passed: 32, 'not-run': 0 } });
  expect(result.notes[0]).toContain('`tiny-dense-f32` 0.00013 of 0.005 allowed');
  expect(launches.filter(({ role }) => role === 'base')).toHaveLength(1);
});

test("the log names each case, which llama.cpp's own lines never do", () => {
  const { result, log } = simulate({ head: faulty('wrap', '-nkvo') });
  const [{ name }] = result.changes;
  expect(log.find((line) => line.includes(` ${name}`))).toMatch(/failed on head.*wrapped around/);
  expect(log[0]).toMatch(/ SMOKE\(.*\) passed on head/);
});

test('listed settings are crossed, and each of the others is varied alone', () => {
  const rows = rowsOf({ kv: ['q4_0', 'f16'], ngl: ['20', 'all'] });
  const first = { ...USUAL, ngl: '20', kv: 'q4_0' };
  expect(rows).toHaveLength(4 + 5);
  expect(rows).toEqual(expect.arrayContaining([first, USUAL, { ...first, fa: '0' }]));
});

describe('a fault of head', () => {
  test.each([
    ['throw', 'SMOKE', 'assertion', /own checks failed/],
    ['run-out', 'SMOKE', 'out-of-memory', /ran out of memory/],
    ['cut-off', 'SMOKE', 'incomplete', /cut off/],
    ['fall-back', 'SMOKE', 'no-gpu', /did not use Vulkan0/],
    ['idle', 'SMOKE', 'no-gpu', /saw no op/],
    ['wrap', 'MEMORY', 'memory-accounting', /wrapped around/],
    ['diverge', 'OUTPUT', 'wrong-result', /divergence is 0.412, over the tolerance of 0.005/],
    ['nan', 'OUTPUT', 'wrong-result', /not numbers/],
    ['decay', 'SERVER', 'wrong-result', /decays at request 10 of 24/],
    ['leak', 'SERVER', 'memory-accounting', /keeps growing: by 21 MiB from 10 MiB/],
    ['lose-device', 'SERVER', 'device-lost', /answered 7 of 24 requests/],
  ])('%s regresses %s as %s', (does, check, kind, summary) => {
    const { result } = simulate({ head: faulty(does) });
    expect(result.verdict).toBe('regression');
    expect(result.explanations).toMatchObject([
      {
        change: 'regressed',
        title: `\`${check}\`: all 8 cases`,
        finding: { kind, summary: expect.stringMatching(summary) },
      },
    ]);
  });

  test('is told with the settings that set it apart, its cure and its control', () => {
    const { result } = simulate({
      policy: { matrix: { fa: ['0', '1'], kv: ['f16', 'q8_0', 'q4_0'], ubatch: ['512', '32'] } },
      head: faulty('diverge', '^(?!.*DISABLE_FUSION).*-fa on -ctk q'),
      control: { backend: 'SYCL0', gpus: { SYCL0: 'Arc' } },
    });
    expect(result.explanations).toMatchObject([
      {
        title: '`OUTPUT`: all 4 cases with `fa` = 1 and `kv` other than f16; no others',
        cures: ['GGML_VK_DISABLE_FUSION=1'],
        finding: { summary: expect.stringContaining('The control, SYCL0, passes it') },
        command: expect.stringMatching(/^vklab compare base head .* --setting kv=q8_0 -o 'OUTPUT/),
      },
    ]);
  });

  test('is not said to outlast a switch that the model cannot load with', () => {
    const faults = [...faulty('diverge').faults, ...faulty('over-limit', 'DISABLE_F16').faults];
    const { result } = simulate({ head: { faults } });
    expect(result.explanations).toMatchObject([{ cures: [], untried: ['GGML_VK_DISABLE_F16=1'] }]);
  });

  test('has a verdict within a budget that ends early', () => {
    const { result } = simulate({ policy: { budgetSeconds: 14 }, head: faulty('throw') });
    expect(result.verdict).toBe('regression');
    expect(result.leftOut).toContainEqual({
      cases: expect.any(Number),
      reason: 'beyond the budget',
    });
  });

  test.each(['throw', 'run-out'])('%s is not said of base when the budget ends first', (does) => {
    const { verdict, reason } = simulate({
      policy: { budgetSeconds: 5 },
      head: faulty(does),
    }).result;
    expect(verdict).toBe('unjudged');
    expect(reason).toMatch(/too few reruns|every case that it started crashed/);
  });

  test('that needs every GPU has a command that hides none', () => {
    const env = { GGML_VK_VISIBLE_DEVICES: '1' };
    const { explanations } = simulate({
      gpus: { Vulkan0: 'RTX 3090', Vulkan1: 'T4' },
      policy: { matrix: { gpus: ['all'] } },
      base: { env },
      head: { env, ...faulty('hoard') },
    }).result;
    expect(explanations[0].command).toMatch(/gpus=all/);
    expect(explanations[0].command).not.toMatch(/VISIBLE_DEVICES/);
  });

  test('keeps a model on one of two GPUs', () => {
    const gpus = { Vulkan0: 'RTX 3090', Vulkan1: 'T4' };
    const policy = { matrix: { gpus: ['one', 'all'] } };
    const { explanations } = simulate({ gpus, policy, head: faulty('hoard') }).result;
    expect(explanations).toMatchObject([
      {
        title: expect.stringContaining('gpus=all'),
        finding: { summary: expect.stringContaining('all layers were put on Vulkan0') },
      },
    ]);
  });
});

test('nonsense in the memory figures of both sides hides no other failure', () => {
  const faults = [...faulty('wrap').faults, ...faulty('throw', '-nkvo').faults];
  const { changes } = simulate({ base: faulty('wrap'), head: { faults } }).result;
  const regressed = changes.filter(({ change }) => change === 'regressed');
  expect(regressed).toMatchObject([{ name: expect.stringMatching(/^SMOKE.*nkvo=1/) }]);
  expect(changes.filter(({ change }) => change === 'pre-existing')).toHaveLength(7);
});

test('dispatches are proved without the layer, though the profiler aborts on a partial offload', () => {
  const aborting = both(faulty('throw', 'PERF_LOGGER.*(-ngl 2 |-nkvo)'));
  const { result } = simulate({ policy: { matrix: { ngl: ['2'], nkvo: ['1'] } }, ...aborting });
  expect(result).toMatchObject({ verdict: 'pass', changes: [] });
});

test.each(['OUTPUT', 'SERVER'])('%s alone needs proof of dispatches too', (ops) => {
  const { result } = simulate({ policy: { selection: { ops } }, ...both(faulty('idle')) });
  expect(result).toMatchObject({ verdict: 'unjudged', reason: expect.stringMatching(/saw no op/) });
});

describe('where two processes in three lose the end of their log', () => {
  let looks = 0;
  const lossy = {
    does: 'lose-log',
    get when() {
      return ++looks % 3 === 0 ? 'never' : '';
    },
  };

  test('no case fails', () => {
    const { result } = simulate(both({ faults: [lossy] }));
    expect(result).toMatchObject({ verdict: 'pass', counts: { passed: 32 }, changes: [] });
  });

  test('the reason for a failure is still given', () => {
    const { result } = simulate(both({ faults: [lossy, ...faulty('cut-off').faults] }));
    expect(result.reason).toMatch(/could not be loaded.* cut off/);
  });
});

test('a failure that base had is found fixed', () => {
  const { result } = simulate({ policy: { recheckOnBase: 'all' }, base: faulty('nan', '-nkvo') });
  expect(result).toMatchObject({ verdict: 'pass', changes: [{ change: 'fixed' }] });
});

describe("what is not the change's doing", () => {
  const models = [{ source: 'tiny-dense-f32' }, { source: '/models/big, new.gguf' }];
  const unfetched = new Map([
    ['tiny-dense-f32', 'tiny'],
    [models[1].source, { detail: "The model's SHA-256 is 12, not 34." }],
  ]);

  test.each([
    [both(faulty('lose-driver')), /found no GPU/],
    [both(faulty('fall-back')), /did not run on the GPU/],
    [both(faulty('run-out', 'big')), /^big__new.gguf is too large for the device/],
    [both(faulty('cut-off', 'big')), /^big__new.gguf could not be loaded.* cut off/],
    [both(faulty('throw')), /No case passes.* It said: GGML_ASSERT/],
    [{ bench: { models: unfetched } }, /^big__new.gguf: The model's SHA-256/],
    [{ head: { deviceName: 'RTX 3090' } }, /wrong device/],
  ])('leaves the job unjudged: %#', (setup, reason) => {
    const { result } = simulate({ policy: { models }, ...setup });
    expect(result).toMatchObject({ verdict: 'unjudged', reason: expect.stringMatching(reason) });
  });

  test.each([
    [{ head: { tools: ['llama-completion', 'llama-server'] } }, 8, /`llama-perplexity` .* of head/],
    [{ bench: { hasCurl: false } }, 8, /`curl`/],
    [{ policy: { matrix: { gpus: ['one', 'all'] } } }, 4, /a second GPU/],
  ])('is left out, and named: %#', (setup, cases, reason) => {
    const leftOut = [{ cases, reason: expect.stringMatching(reason) }];
    expect(simulate(setup).result).toMatchObject({ verdict: 'pass', leftOut });
  });
});
