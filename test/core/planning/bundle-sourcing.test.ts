import { describe, expect, test } from 'vitest';
import { DEFAULT_CONFIG } from '../../../core/config/config.ts';
import { classOf } from '../../../core/devices/classes.ts';
import {
  buildBlockerOf,
  nextBuildAssignment,
  openToSupplied,
} from '../../../core/planning/build-assignments.ts';
import { recipeKey, sourcingOf } from '../../../core/planning/bundle-sourcing.ts';
import { hasRoom } from '../../../core/planning/host-occupancy.ts';
import { SHARED_BUNDLES } from '../../../core/protocol/build.ts';
import { GEFORCE, HOST } from '../../support/fleet.ts';

const GCC = { platform: 'linux-x64', id: 'gcc', libc: 'glibc 2.36' };
const CLANG = { ...GCC, id: 'clang' };

const agent = (name, { host, ...rest } = {}) => ({
  id: name,
  name,
  host: { ...HOST, id: name, os: 'linux', arch: 'x64', libc: 'glibc 2.36', ...host },
  abilities: [SHARED_BUNDLES],
  compiles: true,
  toolchains: [GCC],
  untrustedWork: 'sandboxed',
  repositories: [],
  ...rest,
});
const rack = agent('rack');
const board = agent('board', { compiles: false, toolchains: [] });

const need = ({ head = 'head', trust = 'trusted', ...rest } = {}) => ({
  repository: 'ggml',
  recipe: DEFAULT_CONFIG.build,
  sides: { base: { tree: 'base', trust: 'trusted' }, head: { tree: head, trust } },
  since: new Date(1000),
  failedOn: [],
  ...rest,
});

const built = (tree, rest = {}) => ({
  id: tree,
  repository: 'ggml',
  tree,
  recipe: recipeKey(DEFAULT_CONFIG.build),
  toolchain: GCC,
  trust: 'trusted',
  builder: 'rack',
  state: 'stored',
  endedAt: new Date(2000),
  ...rest,
});

describe('where bundles come from', () => {
  const kindOf = (builds, { of = need(), to = board, builders = [rack] } = {}) =>
    sourcingOf(of, to, { builders, builds }).kind;

  test('stored bundles serve, even when their builder has gone', () => {
    expect(kindOf([built('base'), built('head')], { builders: [] })).toBe('ready');
    expect(kindOf([built('base')])).toBe('wanted');
    expect(kindOf([built('base'), built('head', { state: 'building' })])).toBe('in-flight');
  });

  test.each([
    ['an untrusted build', { trust: 'untrusted' }],
    ["another repository's", { repository: 'other' }],
    ["another recipe's", { recipe: '[]' }],
    [
      'one from before the rules of building changed',
      { recipe: JSON.stringify(DEFAULT_CONFIG.build, ['cmakeArgs', 'target']) },
    ],
    ["another toolchain's than base", { toolchain: CLANG }],
    ['a failure from before the run', { state: 'failed', endedAt: new Date(0) }],
  ])('%s does not serve as head', (_name, difference) => {
    expect(kindOf([built('base'), built('head', difference)])).toBe('wanted');
  });

  test('an untrusted head takes either kind, and a failure serves the runs that waited for it', () => {
    const of = need({ trust: 'untrusted' });
    for (const head of [{}, { trust: 'untrusted' }, { state: 'failed' }]) {
      expect(kindOf([built('base'), built('head', head)], { of })).toBe('ready');
    }
  });

  test('the toolchain that has built base is kept to, even by a builder with another', () => {
    const other = agent('other', { toolchains: [CLANG] });
    const { chosen } = sourcingOf(need(), other, {
      builders: [other, rack],
      builds: [built('base')],
    });
    expect(chosen).toMatchObject({ toolchain: GCC, builders: [rack] });
  });

  test('a lesser CPU gets a build for its own baseline', () => {
    const old = agent('old', { compiles: false, toolchains: [], host: { cpu: 'x86-64-v2' } });
    const sourcing = sourcingOf(need(), old, {
      builders: [rack],
      builds: [built('base'), built('head')],
    });
    expect(sourcing).toMatchObject({ kind: 'wanted', chosen: { cpu: 'x86-64-v2' } });
  });

  test('an agent builds for itself if bundles are off, it has no builder, or its builder failed the task', () => {
    const to = agent('desk');
    expect(kindOf([built('base'), built('head')], { to: { ...board, abilities: [] } })).toBe('own');
    expect(kindOf([built('base')], { to, builders: [] })).toBe('own');
    expect(kindOf([], { to, of: need({ failedOn: ['rack'] }) })).toBe('own');
    expect(kindOf([], { of: need({ failedOn: ['rack'] }) })).toBe('wanted');
  });

  const native = { ...DEFAULT_CONFIG.build, cmakeArgs: ['-DGGML_NATIVE=ON'] };
  test.each([
    [/no approved builder for linux-arm64/, {}, { arch: 'arm64' }, {}],
    [
      /C library \(glibc 2.31\) can't run what is built for glibc 2.36/,
      {},
      { libc: 'glibc 2.31' },
      {},
    ],
    [/GGML_NATIVE=ON/, { recipe: native }, {}, {}],
    [/takes this run's untrusted code/, { trust: 'untrusted' }, {}, { untrustedWork: 'refused' }],
    [/takes this run's trusted code/, {}, {}, { repositories: ['other'] }],
  ])('one that cannot build is told why: %s', (reason, of, host, builder) => {
    const stock = { builders: [{ ...rack, ...builder }], builds: [] };
    expect(
      sourcingOf(need(of), agent('board', { compiles: false, toolchains: [], host }), stock),
    ).toEqual({
      kind: 'impossible',
      reason: expect.stringMatching(reason),
    });
  });
});

describe('what a builder does next', () => {
  const deviceOf = (it, rest = {}) => ({
    ...it,
    agentId: it.id,
    device: GEFORCE,
    waiting: true,
    ...rest,
  });

  /** A task of a tree of its own name, which these devices could take. */
  function demand(id, devices, { builds = [], ...task } = {}) {
    const stock = { builders: [rack], builds };
    return {
      task: {
        id,
        fairShareGroup: id,
        class: classOf(GEFORCE, HOST),
        suite: 'ops',
        priority: 0,
        inLineSince: 0,
        ...task,
      },
      takers: devices.map((device) => ({
        device,
        sourcing: sourcingOf(need({ head: id }), device, stock),
      })),
    };
  }
  const [onRack, onBoard] = [deviceOf(rack), deviceOf(board)];
  const commissionOf = (...demands) =>
    nextBuildAssignment(demands, [rack], [onRack, onBoard])?.task.id;

  test('it builds a lone task on its way to running it, and others wait', () => {
    const lone = demand('a', [onBoard, onRack]);
    expect(commissionOf(lone)).toBeUndefined();
    expect(openToSupplied(lone).unsupplied).toEqual(['board']);
  });

  test('it only builds when it cannot run the task, or more tasks wait for it', () => {
    const forBoard = demand('a', [onBoard]);
    expect(nextBuildAssignment([forBoard], [rack], [])).toMatchObject({
      builder: rack,
      forAgentId: 'board',
    });
    expect(buildBlockerOf(forBoard)).toEqual({
      reason: 'it is in line to be built by rack',
      isHopeless: false,
    });
    const both = [onBoard, onRack];
    expect(commissionOf(demand('a', both), demand('b', both, { priority: 1 }))).toBe('b');
  });

  test('it builds nothing that a free device can do without', () => {
    const loner = agent('loner', { abilities: [] });
    expect(commissionOf(demand('a', [onBoard, deviceOf(loner)]))).toBeUndefined();
    expect(commissionOf(demand('a', [onBoard, deviceOf(loner, { waiting: false })]))).toBe('a');
  });

  test('a build and a timing never share a host', () => {
    const timing = deviceOf(rack, { suite: 'timing' });
    expect(nextBuildAssignment([demand('a', [onBoard])], [rack], [timing, onBoard])).toBeNull();
    const besideBuild = deviceOf(rack, { besideBuild: true });
    expect(hasRoom(besideBuild, 'timing', [besideBuild])).toBe(false);
    expect(hasRoom(besideBuild, 'ops', [besideBuild])).toBe(true);
  });

  test('only more urgent work of its own, or a timing task in its host, comes first', () => {
    const forBoard = demand('b', [onBoard]);
    expect(commissionOf(demand('a', [onRack]), forBoard)).toBe('b');
    expect(commissionOf(demand('a', [onRack], { priority: 1 }), forBoard)).toBeUndefined();
    expect(commissionOf(demand('a', [onRack], { suite: 'timing' }), forBoard)).toBeUndefined();
  });
});
