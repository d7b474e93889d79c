import { describe, expect, it } from 'vitest';
import { configSchema, DEFAULT_CONFIG, parseConfig } from '../../../core/config/config.ts';
import { settingsOf } from '../../../core/config/suite-settings.ts';
import { InputError } from '../../../core/errors.ts';
import { opsSuite } from '../../../core/suites/ops/suite.ts';

const FULL = `build:
  cmake-args: [-DGGML_VULKAN_VALIDATE=ON]
ops:
  scope: affected
  budget: 600
  hang-timeout: 90.5
  skip:
    - ops: [MUL_MAT, ROPE]
      params: type_a=iq1_s
      reason: reboots the host
targets:
  geforce:
    device: { vendor: nvidia, name: 3090, os: windows, extensions: VK_KHR_cooperative_matrix }
    env: { GGML_VK_DISABLE_F16: 1, VERSION: 1.10 }
    required: false
    ops:
      workers: 2
      allow-lost-support: true
      skip: { ops: PAD, reason: hangs }
  any:
github:
  paths: src/**
  branches: [master]
  settings: GGML_VK_DISABLE_F16
trust:
  approval: never
  allow: ['@Regular']
`;

describe('parseConfig', () => {
  it('reads every key into plain JSON', () => {
    const config = parseConfig(FULL);
    expect(config).toStrictEqual({
      twins: [],
      notices: { issues: false, labels: [] },
      timing: {},
      model: {},
      fuzz: {},
      compile: {},
      nightly: expect.objectContaining({ schedule: [], timezone: 'UTC' }),
      build: {
        target: 'test-backend-ops',
        cmakeArgs: [...DEFAULT_CONFIG.build.cmakeArgs, '-DGGML_VULKAN_VALIDATE=ON'],
      },
      ops: {
        scope: 'affected',
        budgetSeconds: 600,
        hangTimeoutSeconds: 90.5,
        skips: [{ ops: 'MUL_MAT,ROPE', params: 'type_a=iq1_s', reason: 'reboots the host' }],
      },
      targets: [
        {
          name: 'geforce',
          device: {
            vendor: 'nvidia',
            name: '3090',
            os: 'win32',
            extensions: ['VK_KHR_cooperative_matrix'],
          },
          env: { GGML_VK_DISABLE_F16: '1', VERSION: '1.10' },
          required: false,
          suites: ['ops', 'fuzz'],
          timing: {},
          model: {},
          fuzz: {},
          compile: {},
          ops: { workers: 2, allowLostSupport: true, skips: [{ ops: 'PAD', reason: 'hangs' }] },
        },
        {
          name: 'any',
          device: {},
          env: {},
          required: true,
          suites: ['ops', 'fuzz'],
          ops: {},
          timing: {},
          model: {},
          fuzz: {},
          compile: {},
        },
      ],
      github: { paths: ['src/**'], branches: ['master'], settings: ['GGML_VK_DISABLE_F16'] },
      trust: { approval: 'never', allow: ['regular'] },
    });
    expect(configSchema.parse(config)).toStrictEqual(config);
  });

  it.each(['', '\n\n', '# nothing yet\n', '\uFEFF', '---\n', 'build:\nops:\ntargets:\n'])(
    'takes %j for the default',
    (text) => expect(parseConfig(text)).toStrictEqual(DEFAULT_CONFIG),
  );

  it.each([
    ['a BOM and CRLF', `\uFEFF${FULL.replaceAll('\n', '\r\n')}`],
    ['bare CRs', FULL.replaceAll('\n', '\r')],
    ['no-break spaces', FULL.replaceAll(' ', '\u00A0')],
    ['capitals', FULL.replace(/affected|nvidia|windows|true/g, (word) => word.toUpperCase())],
    ['stray spaces', FULL.replaceAll('\n', '  \n\n')],
    ['no for false', FULL.replace('false', 'No')],
  ])('reads a file with %s like a clean one', (_, text) => {
    expect(parseConfig(text)).toStrictEqual(parseConfig(FULL));
  });

  it('splits one line of CMake arguments as a shell would', () => {
    const { build } = parseConfig('build:\n  cmake-args: -DA=1 -DB="x y"');
    expect(build.cmakeArgs.slice(-2)).toEqual(['-DA=1', '-DB=x y']);
  });

  it('shares settings through anchors', () => {
    const text = 'targets:\n  a: &a {required: no}\n  b:\n    <<: *a\n    env: {X: 1}';
    expect(parseConfig(text).targets[1]).toMatchObject({ required: false, env: { X: '1' } });
  });

  it.each([
    ['ops:\n\ntargts:', 'line 3: unknown key `targts`; did you mean `targets`?'],
    ['ops:\n  hang_timeout: 5', 'line 2: unknown key `hang_timeout`; did you mean `hang-timeout`?'],
    [
      'colour: red',
      'line 1: unknown key `colour`; expected one of `build`, `ops`, `timing`, `model`, `fuzz`, `compile`, `targets`',
    ],
    ['ops:\n  scope: afected', "line 2: `ops.scope` can't be `afected`; did you mean `affected`?"],
    ['ops:\n  budget: 10m', 'line 2: `ops.budget` must be a number of seconds above 0'],
    ['ops:\n  budget:', 'line 2: `ops.budget` needs a value'],
    ['ops:\n  workers: 0', 'line 2: `ops.workers` must be a whole number above 0'],
    ['ops:\n  skip:\n  - {ops: A, reason: b}\n  - ops: C', 'line 4: `ops.skip.reason` needs a'],
    ['ops:\n  skip:\n  - ops: C\n    reson: x', 'line 4: unknown key `reson`'],
    ['ops:\n  skip:\n  - reason: x', 'line 3: `ops.skip` needs `ops` or `params`'],
    ['ops:\n  skip:\n  - {params: "(", reason: x}', 'line 3: `ops.skip.params` is not a regular'],
    ['targets:\n  - name: a', 'line 1: `targets` must hold `name: value` lines'],
    ['targets:\n  a:\n    env:\n      A-B: 1', 'line 4: `targets.a.env.A-B` must be the name of'],
    ['targets:\n  a:\n    suites: []', 'line 3: `targets.a.suites` names no suite'],
    ['targets:\n  a:\n  b:\n  a:', 'line 4: the key `a` is given twice'],
    ['targets:\n  a:\n    device: {name: *Arc}', 'line 3: `*Arc` is an alias of no anchor'],
    ['build:\n  target: --help', 'line 2: `build.target` must be the name of a CMake target'],
    ['build:\n  cmake-args: -DA="b', 'line 2: `build.cmake-args` has a quote'],
    ['ops:\n\tscope: all', 'line 2: Tabs are not allowed'],
    ['ops:\n---\nops:', 'line 2: a second document starts'],
    ['just words', 'line 1: the file must hold `key: value` lines'],
  ])('explains the mistake in %j', (text, message) => {
    expect(() => parseConfig(text)).toThrow(InputError);
    expect(() => parseConfig(text)).toThrow(`vklab.yml ${message}`);
  });

  it('refuses files that would take unbounded work', () => {
    const laughs = Array.from({ length: 20 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`);
    expect(() => parseConfig(['k0: &k0 x', ...laughs].join('\n'))).toThrow(/alias count/);
    expect(() => parseConfig('#'.repeat(70_000))).toThrow(/over the limit/);
    expect(() => parseConfig('['.repeat(60_000))).toThrow(InputError);
  });
});

it("lays a target's ops settings over the config's, and joins their skips", () => {
  const config = parseConfig(FULL.replace('workers: 2', 'budget: 5'));
  expect(settingsOf(opsSuite, config, config.targets[0], {})).toMatchObject({
    scope: 'affected',
    budgetSeconds: 5,
    skips: [{ ops: 'MUL_MAT,ROPE' }, { ops: 'PAD' }],
  });
});
