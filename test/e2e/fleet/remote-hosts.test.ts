import { randomBytes } from 'node:crypto';
import { readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pauseReason } from '../../../agent/pause-checks.ts';
import { LabError } from '../../../core/errors.ts';
import { FINGERPRINT, startPhone } from '../../support/phone/phone.ts';
import { NEVER, REMOTES, reachPhone, reachSshd } from '../../support/remote.ts';
import { runScript } from '../../support/sandbox.ts';
import { sleeper } from '../../support/sleeper.ts';
import { startSshd } from '../../support/sshd.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const MIB = 2 ** 20;
const PATIENCE = { timeout: 60_000, interval: 100 };

/** A library that does not compress, under two names, beside a program that reads it. */
async function bundleOf(library: Buffer, word: string) {
  const folder = await scratchFolder();
  await writeFile(join(folder, "lib's.so.1"), library);
  await symlink("lib's.so.1", join(folder, 'lib.so'));
  await writeFile(join(folder, 'program'), `#!/bin/sh\necho ${word} $(wc -c <lib.so)\n`);
  return folder;
}

describe.each(Object.entries(REMOTES))('a host that is reached by %s', (_, reach) => {
  test('is sent only what it lacks or has damaged, and keeps a bounded number of bundles', async () => {
    const { transport, device } = await reach();
    const library = randomBytes(MIB);
    async function pushAndRun(word: string) {
      const before = device.received();
      const cwd = await transport.push(await bundleOf(library, word));
      const sent = Math.floor((device.received() - before) / MIB);
      const { stdout } = await runScript(transport, './program', { cwd });
      expect(stdout).toEqual([`${word} ${MIB}`]);
      return { cwd, sent };
    }

    const base = await pushAndRun('base');
    expect(base.sent).toBe(1);
    await runScript(transport, `head -c ${MIB} /dev/zero >lib.so`, { cwd: base.cwd });
    expect(await pushAndRun('base')).toEqual(base);
    expect(await pushAndRun('head')).toMatchObject({ sent: 0 });

    const cwd = dirname(base.cwd);
    await runScript(transport, 'mkdir 1 2 3 4 5 6 7 8 9', { cwd });
    await pushAndRun('next');
    expect((await runScript(transport, 'ls', { cwd })).stdout).toHaveLength(8);
    const removed = runScript(transport, '', { file: join(base.cwd, 'program') });
    await expect(removed).rejects.toThrow('was removed');
  });

  test("tells an exit code from a signal, and from the client's own", async () => {
    const { transport } = await reach();
    for (const code of [139, 255]) {
      expect(await runScript(transport, `exit ${code}`)).toMatchObject({ code, signal: null });
    }
  });

  test('ends its program when the connection is cut, and is paused until it is back', async () => {
    const { transport, device, pauseChecks } = await reach();
    const { command, gone } = sleeper();
    const script = `setsid ${command} & echo started; wait`;
    await expect(runScript(transport, script, { onLine: device.unplug })).rejects.toThrow(LabError);
    await gone();
    expect(await pauseReason(pauseChecks, NEVER)).toMatch(
      /closes ssh connections|offline|lists no phone/,
    );
    device.plugIn();
    await expect.poll(() => pauseReason(pauseChecks, NEVER), PATIENCE).toBeNull();
  });

  test('is not taken for hung when the connection falls silent, and ends its program', async () => {
    const { transport, device } = await reach({}, { timeoutSeconds: 2 });
    const { command, gone } = sleeper();
    const watchdog = new AbortController();
    function onLine() {
      device.freeze();
      watchdog.abort();
    }
    const run = runScript(transport, `echo started; ${command}`, {
      onLine,
      signal: watchdog.signal,
    });
    await expect(run).rejects.toThrow('it has not answered for 2 s');
    await gone();
  });
});

test('a full disk is named when a push meets it, and pauses the host', async () => {
  const { transport, pauseChecks } = await reachSshd(await startSshd({}, 2 * MIB));
  const push = async (bytes: number) => transport.push(await bundleOf(randomBytes(bytes), 'word'));
  await expect(push(3 * MIB)).rejects.toThrow('its disk is full');
  expect(await pauseReason(pauseChecks, NEVER)).toBeNull();
  await push(1.5 * MIB);
  expect(await pauseReason(pauseChecks, NEVER)).toMatch(/^its host's disk has only \d+ KiB free$/);
});

test.each([
  ['known_hosts', null, 'its ssh host key is unknown. Log in once with `ssh`'],
  ['known_hosts', 'user.pub', 'its ssh host key has changed'],
  ['user.pub', 'host.pub', "it does not accept the agent's ssh key"],
])('with %s holding the key %s, ssh is refused: %s', async (file, key, message) => {
  const { at, flags } = await startSshd();
  const text = key ? await readFile(at(key), 'utf8') : '';
  const content = key && file === 'known_hosts' ? `board ${text}` : text;
  await writeFile(at(file), content);
  const { exitCode, stderr } = await vklab(['devices', ...flags]);
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining(message) });
  expect(await readFile(at(file), 'utf8')).toBe(content);
});

test('a phone that has not authorised this computer says what to do, and then it works', async () => {
  const phone = await startPhone({ isAuthorised: false });
  const { serial, client } = phone;
  const { exitCode, stderr } = await vklab(['devices', '--adb', serial], { env: client });
  expect(stderr).toMatch(/^vklab: .*has not authorised.*allow USB debugging/);
  expect(exitCode).toBe(2);

  phone.authorise();
  await expect.poll(async () => (await reachPhone(phone)).host.os, PATIENCE).toBe('android');
});

test('a phone tells of its build and driver, rests when drained or hot, and comes back from a reboot', async () => {
  const { host, transport, pauseChecks, device } = await REMOTES.adb();
  expect(host).toMatchObject({ name: 'Stand-in', os: 'android', release: 'Android 14' });
  expect(await transport.environment()).toEqual({
    'host.fingerprint': FINGERPRINT,
    'driver.buildId.vulkan.standin.so': expect.stringMatching(/^[\da-f]{40}$/),
  });

  const now = Date.now();
  const entryAt = (ms: number) => `${(ms / 1000).toFixed(3)}  7  7 E AdrenoVK-0: at ${ms}\n`;
  await writeFile(device.at('data/logcat'), entryAt(now - 600_000) + entryAt(now));
  expect(await transport.systemLog(new Date(now - 300_000), 7)).toEqual([`AdrenoVK-0: at ${now}`]);

  await device.setBattery(12, 30);
  expect(await pauseReason(pauseChecks, NEVER)).toBe('its battery is at 12%');
  await device.setBattery(80, 43.5);
  expect(await pauseReason(pauseChecks, NEVER)).toBe('its battery is at 43.5 °C');

  const { id } = host;
  await transport.reboot(NEVER);
  expect(host.id).not.toBe(id);
  expect(await runScript(transport, 'echo back')).toMatchObject({ code: 0, stdout: ['back'] });
});
