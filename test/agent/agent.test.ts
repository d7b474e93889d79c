import { once } from 'node:events';
import { mkdtemp, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { DEFAULT_CONFIG } from '../../core/config/config.ts';
import { judgeJob } from '../../core/suites/judge.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { NO_DRIVER, onlyLavapipe } from '../support/lavapipe.ts';
import { createMiniGgml, EDITS, MINI_CASES, miniGgmlGate } from '../support/mini-ggml.ts';
import { sharedNativeParts } from '../support/native.ts';
import { startStandInLab, until } from '../support/stand-in-lab.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';

// One data folder for all tests, so that each tree is built once.
const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
const data = join(folder, 'data');
const credentials = join(data, 'agent', 'credentials.json');
const machine = { ...(await onlyLavapipe(folder)), ...(await sharedNativeParts(folder)) };
const ggml = await createMiniGgml(join(folder, 'ggml'));
const broken = await ggml.branch('broken', EDITS.breakScale);
const unbuildable = await ggml.branch('unbuildable', EDITS.shaderError);
afterAll(() => rm(folder, { recursive: true, force: true }));
// A test's lab may get the port of an earlier one, and the agent would take it for that lab.
beforeEach(() => rm(credentials, { force: true }));

function specOf(head, env = {}) {
  return jobSpecSchema.parse({
    suite: 'ops',
    policy: {},
    build: DEFAULT_CONFIG.build,
    base: { ...ggml.first, label: 'main' },
    head: { ...head, label: 'change', env },
  });
}

function startAgent(lab, { env = {}, args = [] } = {}) {
  const agent = vklab(['agent', '--url', lab.url, ...args], {
    env: { ...machine, VKLAB_DATA_DIR: data, VKLAB_JOIN_TOKEN: lab.joinToken, ...env },
    ipc: true,
    serialization: 'json',
    forceKillAfterDelay: false,
  });
  onTestFinished(async () => {
    agent.kill();
    await agent;
  });
  return agent;
}

async function comeAndGo(lab, options) {
  const agent = startAgent(lab, options);
  expect(await agent.getOneMessage()).toEqual({ ready: true });
  agent.kill();
  return agent;
}

async function resultOf(task) {
  await until(() => task.end);
  expect(task.end).toEqual({ ending: 'completed', evidenceChunks: task.evidence.length });
  return judgeJob(task.lease.spec, task.evidence.flat()).result;
}

/** An agent in the middle of a task, with the id of the test program that waits at the gate. */
async function heldAgent() {
  const lab = await startStandInLab(ggml.folder);
  const gate = miniGgmlGate(await scratchFolder());
  const task = lab.offer(specOf(ggml.first, gate.env));
  const agent = startAgent(lab);
  const [pid] = await gate.reached();
  return { lab, gate, task, agent, pid };
}

async function isRunning(pid) {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  return /^State:\s+[^Z\s]/m.test(status);
}

test('an agent builds and tests one change after another', async () => {
  const lab = await startStandInLab(ggml.folder);
  // The agent's own choice of device must win over both of these.
  const wrongDevice = { GGML_VK_VISIBLE_DEVICES: '9' };
  const first = lab.offer(specOf(broken, wrongDevice));
  const second = lab.offer(specOf(unbuildable));
  const third = lab.offer(specOf(ggml.first));
  startAgent(lab, { env: wrongDevice, args: ['--name', 'rack-3'] });

  const regression = await resultOf(first);
  expect(regression).toMatchObject({ verdict: 'regression', counts: { failed: MINI_CASES.scale } });
  expect(regression.environments.head).toMatchObject({
    'gpu.type': 'cpu',
    'build.glslc': expect.stringContaining('shaderc'),
    'env.GGML_VK_VISIBLE_DEVICES': '0',
  });
  expect(first.log.join('')).toMatch(/building base.*Linking.*building head.*Linking.*SCALE/s);

  expect(await resultOf(second)).toMatchObject({
    verdict: 'regression',
    builds: { base: { cached: true }, head: { failure: { kind: 'build-failure' } } },
  });
  expect(await resultOf(third)).toMatchObject({
    verdict: 'pass',
    counts: { passed: MINI_CASES.passed, unsupported: MINI_CASES.unsupported },
  });
  expect(lab.enrolments).toMatchObject([{ name: 'rack-3', devices: [{ type: 'cpu' }] }]);
  expect(lab.polls.at(-1).warmTrees.sort()).toEqual([ggml.first.tree, broken.tree].sort());
});

describe('in the middle of a task', () => {
  test('an agent reports progress, and shows tested code no token', async () => {
    const { lab, task, pid } = await heldAgent();
    const variables = await readFile(`/proc/${pid}/environ`, 'utf8');
    expect(variables).toContain('MINI_GGML_GATE');
    for (const token of [lab.joinToken, ...lab.agentTokens]) expect(variables).not.toContain(token);
    await until(() => task.progress.some(({ activity }) => activity === 'testing on head'));
  });

  test('an agent works on while the lab is away, and uploads later', async () => {
    const { lab, gate, task, pid } = await heldAgent();
    await lab.goAway();
    await gate.open();
    await until(async () => !(await isRunning(pid)));
    await lab.comeBack();
    expect(await resultOf(task)).toMatchObject({ verdict: 'pass' });
    expect(task.log.join('')).toContain('tests passed');
  });

  test('a lost lease ends the work, and the agent takes the next', async () => {
    const { lab, task, pid } = await heldAgent();
    task.over = true;
    expect(await resultOf(lab.offer(specOf(ggml.first)))).toMatchObject({ verdict: 'pass' });
    expect(await isRunning(pid)).toBe(false);
  });

  test.each([
    ['SIGTERM', (agent) => agent.kill('SIGTERM')],
    ['SIGINT', (agent) => agent.kill('SIGINT')],
    ["the end of its parent's channel", (agent) => agent.disconnect()],
  ])('%s hands the task back and leaves no process', async (_, stop) => {
    const { task, agent, pid } = await heldAgent();
    stop(agent);
    expect((await agent).exitCode).toBe(0);
    expect(task.end).toEqual({ ending: 'handed-back' });
    expect(await isRunning(pid)).toBe(false);
  });

  test('an agent can be stopped while the lab is away', async () => {
    const { lab, agent, pid } = await heldAgent();
    await lab.goAway();
    agent.kill();
    expect((await agent).exitCode).toBe(0);
    expect(await isRunning(pid)).toBe(false);
    await lab.comeBack();
  });

  test('kill -9 leaves no process, and no lock', async () => {
    const { lab, agent, pid } = await heldAgent();
    agent.kill('SIGKILL');
    await once(agent, 'exit');
    await until(async () => !(await isRunning(pid)));
    await comeAndGo(lab);
  });
});

describe("the lab's fault is reported as such", () => {
  test('a GPU that is not there', async () => {
    const lab = await startStandInLab(ggml.folder);
    const task = lab.offer(specOf(ggml.first, NO_DRIVER));
    startAgent(lab);
    const end = await until(() => task.end);
    expect(end).toEqual({ ending: 'fault', reason: expect.stringContaining('lists no device') });
  });

  test('evidence that the lab refuses', async () => {
    const lab = await startStandInLab(ggml.folder);
    const task = Object.assign(lab.offer(specOf(ggml.first)), { refuseEvidence: true });
    startAgent(lab);
    const end = await until(() => task.end);
    expect(end).toEqual({ ending: 'fault', reason: 'This evidence is too large.' });
  });
});

describe('a credential', () => {
  test('is private, serves later starts, and is replaced when the lab forgets it', async () => {
    const lab = await startStandInLab(ggml.folder);
    const { stderr } = await comeAndGo(lab);
    for (const token of [lab.joinToken, ...lab.agentTokens]) expect(stderr).not.toContain(token);
    expect((await stat(credentials)).mode & 0o777).toBe(0o600);

    await comeAndGo(lab, { env: { VKLAB_JOIN_TOKEN: '' } });
    await comeAndGo({ ...lab, url: lab.url.replace('127.0.0.1', 'localhost') });
    expect(lab.enrolments).toHaveLength(1);

    lab.agentTokens.clear();
    await comeAndGo(lab);
    expect(lab.enrolments).toHaveLength(2);
  });

  test('that is revoked ends the agent with one message', async () => {
    const lab = await startStandInLab(ggml.folder);
    const agent = startAgent(lab);
    await agent.getOneMessage();
    lab.agentTokens.clear();
    const { exitCode, stderr } = await agent;
    expect(exitCode).toBe(2);
    expect(stderr.split('\n').at(-1)).toMatch(/^vklab: The lab has revoked this agent/);
  });
});

describe('bad input gets one message', () => {
  test.each([
    [{ env: { VKLAB_JOIN_TOKEN: 'wrong' } }, 2, /does not know this token. Check VKLAB_JOIN_TOKEN/],
    [{ env: { VKLAB_JOIN_TOKEN: ' ' } }, 2, /Set VKLAB_JOIN_TOKEN/],
    [{ args: ['--url', 'lab:80'] }, 2, /--url must begin with http/],
    [{ env: NO_DRIVER }, 3, /no Vulkan device/],
  ])('%j', async (options, code, message) => {
    const { exitCode, stderr } = await startAgent(await startStandInLab(ggml.folder), options);
    expect(stderr.split('\n')).toEqual([expect.stringMatching(message)]);
    expect(exitCode).toBe(code);
  });

  test('a second agent on one data folder', async () => {
    const lab = await startStandInLab(ggml.folder);
    await startAgent(lab).getOneMessage();
    expect((await startAgent(lab)).stderr).toMatch(/^vklab: Another agent is already using/);
  });
});
