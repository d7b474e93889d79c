import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { healthAbilities, recoverAndCheck } from '../../../agent/devices/recovery.ts';
import { hostVariables } from '../../../agent/platforms/host-variables.ts';
import { localTransport } from '../../../agent/transports/local.ts';
import { parseOwnerSettings } from '../../../core/owner/settings.ts';
import { HOST } from '../../support/fleet.ts';
import { scratchFolder } from '../../support/vklab.ts';

const { signal } = new AbortController();

/** A GPU that fails its check until a file named after it appears, which `CURE` makes. */
async function failingGpuWith(settings, { canReboot = false } = {}) {
  const folder = await scratchFolder();
  const cure = join(folder, 'bench-gpu');
  const probe = join(folder, 'probe');
  const verdict = `[ -e '${cure}' ] && word=passed || word=failed`;
  await writeFile(probe, `#!/bin/sh\n${verdict}\necho "vklab-check $word: Seen."`, { mode: 0o755 });
  const hook = ['sh', '-c', `touch "${folder}/$VKLAB_DEVICE_HOST-$VKLAB_DEVICE_ID"`];
  const owner = parseOwnerSettings('agent.yml', settings.replaceAll('CURE', JSON.stringify(hook)));
  const reboot = canReboot ? () => writeFile(cure, '') : undefined;
  const transport = { ...localTransport(hostVariables(process.env)), reboot };
  const context = { owner, host: HOST, probe, transport };
  return {
    abilities: healthAbilities(context),
    recoverAndCheck: (recovery) =>
      recoverAndCheck(context, { id: 'check', deviceId: 'gpu', recovery }, signal),
    isCured: () => existsSync(cure),
  };
}

const ALLOWED = 'allow: { reboots: true }\n';

test('a reset runs its hook, and the device is checked after it', async () => {
  const gpu = await failingGpuWith('hooks: { reset: CURE }');
  expect(gpu.abilities).toEqual(['reset']);
  expect(await gpu.recoverAndCheck(null)).toMatchObject({ outcome: 'failed' });
  expect(await gpu.recoverAndCheck('reset')).toMatchObject({ outcome: 'passed' });
});

test("nothing is rebooted without the owner's leave, whatever the lab orders", async () => {
  const hooks = 'hooks: { reboot: CURE, power-cycle: CURE }';
  const gpu = await failingGpuWith(hooks, { canReboot: true });
  expect(gpu.abilities).toEqual([]);
  for (const step of ['reboot', 'power-cycle']) await gpu.recoverAndCheck(step);
  expect(gpu.isCured()).toBe(false);
});

test('a remote host is rebooted by its transport, and checked when that returns', async () => {
  const gpu = await failingGpuWith(ALLOWED, { canReboot: true });
  expect(gpu.abilities).toEqual(['reboot', 'risks-reboots']);
  expect(await gpu.recoverAndCheck('reboot')).toMatchObject({ outcome: 'passed' });
});

test('a host that a hook is taking down passes no check', async () => {
  const gpu = await failingGpuWith(`${ALLOWED}hooks: { power-cycle: CURE }`);
  expect(await gpu.recoverAndCheck('power-cycle')).toMatchObject({ outcome: 'inconclusive' });
  expect(gpu.isCured()).toBe(true);
});

test('the lab is told that a hook failed, and not what it printed', async () => {
  const gpu = await failingGpuWith('hooks: { reset: [sh, -c, "echo password; exit 7"] }');
  expect(await gpu.recoverAndCheck('reset')).toEqual({
    outcome: 'failed',
    detail: 'Seen. The reset before it failed. Its hook ended with exit code 7.',
  });
});
