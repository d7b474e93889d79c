import fc from 'fast-check';
import { expect, test } from 'vitest';
import { classOf } from '../../../core/devices/classes.ts';
import { assign, canTake } from '../../../core/planning/assign-tasks.ts';
import { GEFORCE, HOST, RADEON } from '../../support/fleet.ts';

const task = (id, rest = {}) => ({
  id,
  repository: 'org/ggml',
  fairShareGroup: 'run',
  inLineSince: 0,
  priority: 0,
  trust: 'trusted',
  suite: 'ops',
  class: classOf(GEFORCE, HOST),
  selector: {},
  trees: ['base', 'head'],
  failedOn: [],
  ...rest,
});

const agent = (agentId, rest = {}) => ({
  agentId,
  device: GEFORCE,
  host: HOST,
  suites: ['ops'],
  untrustedWork: 'refused',
  warmTrees: [],
  waiting: true,
  repositories: [],
  fairShareGroup: null,
  ...rest,
});

const busy = (agentId, fairShareGroup) =>
  agent(agentId, { waiting: false, suite: 'ops', fairShareGroup });

const card = (id, rest = {}) => ({ device: { ...GEFORCE, id, ...rest } });
const testing = { suite: 'ops', fairShareGroup: 'x' };
const NVK = { name: 'NVK', info: '25', version: 1 };

test.each([
  ['by age', [task('1'), task('2')], [agent('a')], ['1a']],
  ['by priority', [task('1'), task('2', { priority: 1 })], [agent('a')], ['2a']],
  [
    'to the group with fewer devices',
    [task('1'), task('2', { fairShareGroup: 'other' })],
    [agent('a'), busy('b', 'run')],
    ['2a'],
  ],
  [
    'in turns',
    [task('1'), task('2'), task('3', { fairShareGroup: 'other' })],
    [agent('a'), agent('b')],
    ['1a', '3b'],
  ],
  ['to a warm agent', [task('1')], [agent('a'), agent('b', { warmTrees: ['base'] })], ['1b']],
  [
    'not to the agent that failed, even when it is warm',
    [task('1', { failedOn: ['a'] })],
    [agent('a', { warmTrees: ['base'] }), agent('b')],
    ['1b'],
  ],
  [
    'later if the other is busy',
    [task('1', { failedOn: ['a'] })],
    [agent('a'), busy('b', 'x')],
    [],
  ],
  ['again if there is no other', [task('1', { failedOn: ['a'] })], [agent('a')], ['1a']],
  ['only in its class', [task('1')], [agent('a', { device: RADEON })], []],
  ['only for a known suite', [task('1')], [agent('a', { suites: ['timing'] })], []],
  [
    'when untrusted, only to agents that take such work',
    [task('1', { trust: 'untrusted' }), task('2', { trust: 'untrusted' }), task('3')],
    [agent('a'), agent('b', { untrustedWork: 'sandboxed' })],
    ['1b', '3a'],
  ],
  [
    'to the group that has waited longest for its turn',
    [task('1', { inLineSince: 9 }), task('2', { fairShareGroup: 'other', inLineSince: 5 })],
    [agent('a')],
    ['2a'],
  ],
  [
    'whatever a group has of another class',
    [task('1'), task('2', { fairShareGroup: 'other' })],
    [agent('a'), { ...busy('b', 'run'), device: RADEON }],
    ['1a'],
  ],
  [
    'only where the owner serves the repository',
    [task('1'), task('2')],
    [agent('a', { repositories: ['org/gg', 'or/*'] }), agent('b', { repositories: ['ORG/*'] })],
    ['1b'],
  ],
  [
    'to the free card of a working agent',
    [task('1'), task('2')],
    [agent('a', { ...card('0'), ...testing }), agent('a', card('1'))],
    ['1a'],
  ],
  [
    'not to a card that works under another driver',
    [task('1')],
    [agent('a', { ...card('0', { driver: NVK }), ...testing }), agent('a', card('1'))],
    [],
  ],
  [
    'to one of two agents that have the same card',
    [task('1'), task('2')],
    [
      agent('a', card('0', { pci: '1' })),
      agent('b', card('0', { pci: '1' })),
      agent('c', card('0', { pci: '2' })),
    ],
    ['1a', '2c'],
  ],
  [
    'to no card of a host that drains for a timing',
    [task('1', { suite: 'timing' }), task('2')],
    [
      agent('a', { ...card('0'), ...testing }),
      agent('a', { ...card('1'), suites: ['ops', 'timing'] }),
    ],
    [],
  ],
  ['only to a fit', [task('1', { selector: { extensions: ['VK_x'] } })], [agent('a')], []],
])('tasks are assigned %s', (_, tasks, devices, expected) => {
  const pairs = assign(tasks, devices).map(({ task, device }) => task.id + device.agentId);
  expect(pairs).toEqual(expected);
});

test('no task or agent is used twice, and none idles beside its match', () => {
  const gpu = fc.constantFrom(GEFORCE, RADEON);
  const wanted = fc.array(
    fc.record({ gpu, priority: fc.nat(2), fairShareGroup: fc.constantFrom('x', 'y') }),
  );
  const owned = fc.array(fc.record({ gpus: fc.array(gpu), waiting: fc.boolean() }));
  const property = fc.property(wanted, owned, (wishes, agents) => {
    const tasks = wishes.map((wish, id) => task(id, { ...wish, class: classOf(wish.gpu, HOST) }));
    const devices = agents.flatMap(({ gpus, waiting }, id) =>
      gpus.map((device) => agent(id, { device, waiting })),
    );
    const assignments = assign(tasks, devices);
    const usedTasks = new Set(assignments.map(({ task }) => task));
    const usedAgents = new Set(assignments.map(({ device }) => device.agentId));
    expect([usedTasks.size, usedAgents.size]).toEqual([assignments.length, assignments.length]);
    expect(assignments.every(({ task, device }) => device.waiting && canTake(task, device))).toBe(
      true,
    );
    const idle = devices.filter(({ agentId, waiting }) => waiting && !usedAgents.has(agentId));
    const left = tasks.filter((each) => !usedTasks.has(each));
    expect(left.filter((each) => idle.some((device) => canTake(each, device)))).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [2, 'pull'],
  [3, 'night 1'],
])('background work that was overtaken %i times leaves the lease to %s', (overtaken, expected) => {
  const night = (id) => task(id, { fairShareGroup: 'night', priority: -20, overtaken });
  const given = assign([night('night 1'), night('night 2'), task('pull')], [agent('a')]);
  expect(given.map((it) => it.task.id)).toEqual([expected]);
});
