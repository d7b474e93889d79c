import { readdir, readlink, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readOnly } from '../../../agent/sandbox/mounts.ts';
import { LabError } from '../../../core/errors.ts';
import { writeFiles } from '../../support/git.ts';
import { runScript, sandboxWith } from '../../support/sandbox.ts';
import { scratchFolder } from '../../support/vklab.ts';

test('a program has namespaces of its own, no capabilities and no way to gain any', async () => {
  const sandbox = await sandboxWith();
  const namespaces = ['net', 'pid', 'ipc', 'user', 'mnt'].map((name) => `/proc/self/ns/${name}`);
  const { stdout: inside } = await runScript(sandbox, `readlink ${namespaces.join(' ')}`);
  const outside = await Promise.all(namespaces.map((path) => readlink(path)));
  expect(inside.filter((name) => !outside.includes(name))).toHaveLength(namespaces.length);

  const { stdout } = await runScript(sandbox, 'cat /proc/self/status');
  expect(stdout).toEqual(expect.arrayContaining(['CapEff:\t0000000000000000', 'NoNewPrivs:\t1']));
  expect((await runScript(sandbox, 'unshare --user true')).stderr).toEqual([
    expect.stringContaining('unshare failed'),
  ]);
});

test("it sees little of the system, nothing of the owner's, and can write only its own", async () => {
  const sandbox = await sandboxWith({ env: { USER: 'owner', XDG_RUNTIME_DIR: '/run/user/1' } });
  const those = async (check, paths) =>
    (await runScript(sandbox, `for p in ${paths}; do test ${check} $p && echo $p; done`)).stdout;
  expect(await those('-e', '/usr /etc/passwd /home /root /run /var /dev/dri')).toEqual(['/usr']);
  expect(await those('-w', '/ /usr /etc /dev /tmp ~')).toEqual(['/tmp', '/sandbox-home']);
  expect((await runScript(sandbox, 'echo "$USER$XDG_RUNTIME_DIR"')).stdout).toEqual(['']);
});

test('a hidden folder stays empty inside a readable one, but for what is shown of it', async () => {
  const folder = await scratchFolder();
  await writeFiles(folder, { 'sdk/tool': '', 'sdk/data/token': '', 'sdk/data/tools/glslc': '' });
  await symlink(join(folder, 'sdk/data'), join(folder, 'alias'));
  const sandbox = await sandboxWith({
    mounts: [join(folder, 'sdk/data/tools'), join(folder, 'sdk')].map(readOnly),
    hidden: [join(folder, 'alias')],
  });
  const { stdout } = await runScript(sandbox, `cd ${folder}; find . -type f | sort`);
  expect(stdout).toEqual(['./sdk/data/tools/glslc', './sdk/tool']);
});

test("a program's variables have no effect outside", async () => {
  const folder = await scratchFolder();
  // With these, the loader of every program that gets them leaves a file in the folder.
  const env = { LD_DEBUG: 'libs', LD_DEBUG_OUTPUT: join(folder, 'loaded') };
  await runScript(await sandboxWith(), 'true', { env });
  expect(await readdir(folder)).toEqual([]);
});

test('links in the home folder are not followed when it is measured', async () => {
  const folder = await scratchFolder();
  await writeFiles(folder, { 'mesa_shader_cache/entry': 'outside' });
  const sandbox = await sandboxWith();
  await runScript(sandbox, `ln -s ${folder} ~/.cache`);
  expect(await sandbox.shaderCache({})).toEqual({ files: 0, bytes: 0 });
});

test("a sandbox that does not start is the lab's fault, and a program can't feign that", async () => {
  const sandbox = await sandboxWith();
  const failure = await runScript(sandbox, 'true', { cwd: '/missing' }).catch((error) => error);
  expect(failure).toBeInstanceOf(LabError);
  expect(failure.message).toMatch(/^The sandbox did not start: bwrap: .*missing/);
  const feigned = await runScript(sandbox, 'echo "bwrap: no" >&2; exit 1');
  expect(feigned).toMatchObject({ code: 1 });
});

test('a file that was left open for the agent is not handed on', async () => {
  const bin = await scratchFolder();
  const leaking = `#!/bin/bash\nexec /bin/bash "$@" 40<${bin}/bash\n`;
  await writeFile(join(bin, 'bash'), leaking, { mode: 0o755 });
  const sandbox = await sandboxWith({ env: { PATH: `${bin}:${process.env.PATH}` } });
  expect((await runScript(sandbox, 'ls /proc/$$/fd; exit')).stdout).toEqual(['0', '1', '2']);
});

describe('limits', () => {
  const many = (count, command) => `for i in $(seq ${count}); do ${command} & done; wait`;
  const hold = 'dd if=/dev/zero bs=24M count=1 | sleep 60';

  test.each([
    [{ minutes: 0.005 }, 'sleep 60', /took more than/],
    [{ outputMib: 1 }, 'head -c 2M /dev/zero; sleep 60', /printed more than 1 MiB/],
    [{ memoryMib: 64 }, many(4, hold), /used more than 64 MiB of memory/],
  ])('%j ends the task', async (limits, script, reason) => {
    const sandbox = await sandboxWith({ limits });
    await expect(runScript(sandbox, script)).rejects.toThrow(reason);
    await expect(runScript(sandbox, 'true')).rejects.toThrow(LabError);
  });

  test.each([
    [{ memoryMib: 64 }, 'dd if=/dev/zero of=/dev/null bs=80M count=1', /memory exhausted/],
    [{ fileMib: 1 }, 'head -c 2M /dev/zero > ~/file; exit', /File size limit exceeded/],
    [{ fileMib: 1 }, 'head -c 600K /dev/zero | tee /tmp/a > /tmp/b', /No space left/],
  ])('%j refuses `%s`', async (limits, script, complaint) => {
    const { stderr } = await runScript(await sandboxWith({ limits }), script);
    expect(stderr.join()).toMatch(complaint);
  });
});
