import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe, expect, test } from 'vitest';
import { enableControllers, findCgroupParent } from '../../../agent/sandbox/cgroup-parent.ts';
import { readOnly } from '../../../agent/sandbox/mounts.ts';
import { SYSTEM_CALLS } from '../../../agent/sandbox/seccomp.ts';
import { writeFiles } from '../../support/git.ts';
import { runScript, sandboxWith } from '../../support/sandbox.ts';
import { scratchFolder } from '../../support/vklab.ts';

const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
afterAll(() => rm(folder, { recursive: true }));
const program = join(folder, 'system-calls');
await execa('cc', ['-o', program, join(import.meta.dirname, '../../fixtures/system-calls.c')]);
const mounts = [readOnly(folder)];
const parent = await findCgroupParent();

describe('system calls', () => {
  test('those that no build or driver needs are refused', async () => {
    const { stdout } = await runScript(await sandboxWith({ mounts, cgroups: null }), program);
    expect(stdout.map((line) => line.split(' ')[1])).toEqual([
      ...Array(16).fill('refused'),
      ...Array(3).fill('allowed'),
    ]);
  });

  test.each([
    ['this CPU', 'sys/syscall.h', process.arch === 'x64' ? 0 : 1],
    ['arm64', 'asm-generic/unistd.h', 1],
  ])("their numbers for %s are those of the kernel's headers", async (_, header, column) => {
    const wanted = ['CLONE3', 'MEMFD_SECRET'].map((name) => `-D__ARCH_WANT_SYS_${name}`);
    const input = Object.keys(SYSTEM_CALLS).map((name) => `call __NR_${name}\n`);
    const args = ['-E', '-P', '-D__ARCH_WANT_MEMFD_SECRET', ...wanted, '-include', header, '-'];
    const { stdout } = await execa('cc', args, { input: input.join('') });
    const numbers = [...stdout.matchAll(/^call (.+)/gm)].map(([, text]) => Number(text) || null);
    expect(Object.values(SYSTEM_CALLS).map((both) => both[column])).toEqual(numbers);
  });
});

describe.each([
  ["this machine's protection", parent],
  ['no cgroup', null],
])('with %s', (_, cgroups) => {
  const sandbox = () => sandboxWith({ mounts, cgroups, limits: { memoryMib: 64 } });

  test.each([
    ['a memfd', `${program} memfd 100`],
    ['a shared mapping', `${program} mapping 100`],
    ['files in memory', 'head -c 40M /dev/zero | tee /tmp/a > /dev/shm/b; sleep 20'],
  ])('the memory limit counts %s', async (_, script) => {
    await expect(runScript(await sandbox(), script)).rejects.toThrow(/more than 64 MiB of memory/);
  });

  test('too many processes are refused, or end the task', async () => {
    const few = await sandboxWith({ cgroups, limits: { processes: 16 } });
    const ending = await runScript(few, 'for i in $(seq 32); do sleep 60 & done; wait').then(
      ({ stderr }) => stderr.join(),
      ({ message }) => message,
    );
    expect(ending).toMatch(/fork|ran more than 16 processes/);
  });

  test('what many processes hold together counts once', async () => {
    const script = 'head -c 30M /dev/zero > /tmp/a; sleep 1.2 & sleep 1.2 & wait';
    expect(await runScript(await sandbox(), script)).toMatchObject({ code: 0 });
  });
});

test("no cgroup is left behind, this agent's or a killed one's", async () => {
  const parents = parent ? [parent.memory, parent.pids] : [];
  // This process did not start at tick 0, so that is another which had its number.
  const own = `vklab-sandbox-${process.pid}-`;
  for (const path of parents) await mkdir(join(path, `${own}0-left`), { recursive: true });
  const members = [];
  const onLine = () => members.push(...parents.map((path) => readdir(path)));
  const { code } = await runScript(await sandboxWith(), 'echo; sleep 0.3', { onLine });
  const oursIn = (listings) => listings.flat().filter((name) => name.startsWith(own));
  expect(code).toBe(0);
  expect(oursIn(await Promise.all(members))).toHaveLength(parents.length);
  expect(oursIn(await Promise.all(parents.map((path) => readdir(path))))).toEqual([]);
});

describe('cgroups of version 2, in a made-up hierarchy', () => {
  async function unitWith(files, path = '/unit') {
    const root = await scratchFolder();
    await writeFiles(root, {
      'self/cgroup': `0::${path}\n`,
      'self/mountinfo': `30 23 0:26 / ${root} rw,nosuid shared:4 - cgroup2 cgroup2 rw\n`,
      'unit/cgroup.controllers': 'cpu memory pids\n',
      'unit/cgroup.subtree_control': '\n',
      'unit/cgroup.procs': `${process.pid}\n`,
      ...files,
    });
    return { unit: join(root, 'unit'), found: await findCgroupParent(join(root, 'self')) };
  }

  test('the agent moves below its delegated cgroup, and finds that one again', async () => {
    const { unit, found } = await unitWith({});
    expect(found).toEqual({ version: 2, memory: unit, pids: unit });
    expect(existsSync(join(unit, 'vklab-agent'))).toBe(false);
    await enableControllers(unit);
    expect(await readFile(join(unit, 'vklab-agent/cgroup.procs'), 'utf8')).toBe(`${process.pid}`);
    expect(await readFile(join(unit, 'cgroup.subtree_control'), 'utf8')).toBe('+memory +pids');

    const moved = await unitWith({}, '/unit/vklab-agent');
    expect(moved.found?.memory).toBe(moved.unit);
  });

  test.each([
    ['that is shared with another program', { 'unit/cgroup.procs': `1\n${process.pid}\n` }],
    ['without the memory controller', { 'unit/cgroup.controllers': 'pids\n' }],
  ])('one %s is left alone', async (_, files) => {
    expect((await unitWith(files)).found).toBeNull();
  });
});
