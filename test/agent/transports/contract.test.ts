import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { filterLimit } from '../../../core/engine/process/launch.ts';
import { LabError } from '../../../core/errors.ts';
import { REMOTES } from '../../support/remote.ts';
import { machineWith, runScript, sandboxWith } from '../../support/sandbox.ts';
import { sleeper } from '../../support/sleeper.ts';
import { scratchFolder } from '../../support/vklab.ts';

describe.each([
  ['local', async (env = {}) => machineWith(env)],
  ['sandbox', (env = {}) => sandboxWith({ env })],
  ['ssh', async (env = {}) => (await REMOTES.ssh(env)).transport],
  ['adb', async (env = {}) => (await REMOTES.adb(env)).transport],
])('the %s transport', (kind, create) => {
  test("gives each stream's lines and the exit code", async () => {
    const script = 'echo one; echo warning >&2; printf two; exit 1';
    expect(await runScript(await create(), script)).toEqual({
      code: 1,
      signal: null,
      stdout: ['one', 'two'],
      stderr: ['warning'],
    });
  });

  test('tells the id of the first process', async () => {
    const pids = [];
    const { stdout } = await runScript(await create(), 'echo $$', {
      onStart: (pid) => pids.push(pid),
    });
    // Inside a sandbox processes have other ids.
    expect(pids).toEqual([kind === 'sandbox' ? expect.any(Number) : Number(stdout[0])]);
  });

  test("passes arguments as they are, and the program's variables over the host's", async () => {
    const transport = await create({ GGML_A: 'host', GGML_B: 'host' });
    const words = ['--bind', '$(two words)', '', `it's "\`ü\`"; \\ * !`];
    const args = ['-c', 'printf "%s\\n" "$GGML_A" "$GGML_B" "$VITEST" "$@"', 'sh', ...words];
    const { stdout } = await runScript(transport, '', { args, env: { GGML_B: '--own' } });
    expect(stdout).toEqual(['host', '--own', '', ...words]);
  });

  test('has room for the longest list of cases', async () => {
    const args = [
      '-c',
      'printf %s "$1" | wc -c',
      'sh',
      "'(a=1),".padEnd(filterLimit('linux'), 'x'),
    ];
    const { stdout } = await runScript(await create(), '', { args });
    expect(stdout.map(Number)).toEqual([filterLimit('linux')]);
  });

  test('runs a program that was pushed, in the folder that is asked for', async () => {
    const transport = await create();
    const folder = await scratchFolder();
    await writeFile(join(folder, 'program'), '#!/bin/sh\nls\n', { mode: 0o755 });
    const cwd = await transport.push(folder);
    const exit = await runScript(transport, '', { file: join(cwd, 'program'), args: [], cwd });
    expect(exit).toMatchObject({ code: 0, stdout: ['program'] });
  });

  test('does not take a pushed program that was removed for one that failed', async () => {
    const transport = await create();
    const folder = await scratchFolder();
    await writeFile(join(folder, 'program'), '#!/bin/sh\nexit 127\n', { mode: 0o755 });
    const pushed = await transport.push(folder);
    const run = () => runScript(transport, '', { file: join(pushed, 'program') });
    expect(await run()).toMatchObject({ code: 127 });
    if (transport.isRemote) await runScript(transport, `rm -r '${pushed}'`);
    else await rm(folder, { recursive: true });
    await expect(run()).rejects.toThrow(LabError);
  });

  test('shares a scratch folder with programs, and reads only plain files of it', async () => {
    const transport = await create();
    const scratch = await transport.scratch();
    const given = await scratch.write('given', 'abcdef');
    const script = `cd '${scratch.path}'; cp '${given}' copy; ln -s given link; mkfifo pipe`;
    expect((await runScript(transport, script)).code).toBe(0);
    const read = async (name) => Buffer.from(await scratch.read(name, 2, 3)).toString();
    expect(await Promise.all(['copy', 'link', 'pipe', 'none'].map(read))).toEqual([
      'cde',
      '',
      '',
      '',
    ]);
    await scratch.remove();
    expect((await runScript(transport, `test -e '${scratch.path}'`)).code).toBe(1);
  });

  test('exits with 127 for a program that is not there', async () => {
    expect(await runScript(await create(), '', { file: 'no-such-program' })).toMatchObject({
      code: 127,
    });
  });

  test.each(['SEGV', 'ABRT', 'KILL'])('names a death by SIG%s', async (name) => {
    const exit = await runScript(await create(), `kill -${name} $$`);
    expect(exit).toMatchObject({ code: null, signal: `SIG${name}` });
  });

  test('ends a program that ignores SIGTERM when told to stop', async () => {
    const { command, gone } = sleeper();
    const stop = new AbortController();
    const exit = await runScript(await create(), `trap '' TERM; echo started; ${command}`, {
      onLine: () => stop.abort(),
      signal: stop.signal,
    });
    expect(exit.signal).toMatch(/^SIG(TERM|KILL)$/);
    await gone();
  });

  test('leaves no daemon behind', async () => {
    const { command, gone } = sleeper();
    const script = `(setsid sh -c 'echo started; exec ${command}' &) | head -n 1`;
    expect(await runScript(await create(), script)).toMatchObject({ code: 0, stdout: ['started'] });
    await gone();
  });

  test('sees the shader cache grow', async () => {
    const home = await scratchFolder();
    const transport = await create({ HOME: home, XDG_CACHE_HOME: join(home, '.cache') });
    expect(await transport.shaderCache({})).toEqual({ files: 0, bytes: 0 });
    const cache = '~/.cache/mesa_shader_cache';
    await runScript(transport, `mkdir -p ${cache}; printf 12345 > ${cache}/entry`);
    expect(await transport.shaderCache({})).toEqual({ files: 1, bytes: 5 });
  });
});
