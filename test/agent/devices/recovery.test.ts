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
async function patientWith(settings, { canReboot = false } = {}) {
  const folder = await scratchFolder();
  const cure = join(folder, 'bench-gpu');
  const probe = join(folder, 'probe');
  const verdict = `[ -e '${cure}' ] && word=passed || word=failed`;
  await writeFile(probe, `#!/bin/sh\n${verdict}\necho "vklab-check $word: Seen."`, { mode: 0o755 });
  const hook = ['sh', '-c', `touch "${folder}/$VKLAB_DEVICE_HOST-$VKLAB_DEVICE_ID"`];
  const owner = parseOwnerSettings('agent.yml', settings.replaceAll('CURE', JSON.stringify(hook)));
  const reboot = canReboot ? () => writeFile(cure, '') : undefined;
  const transport = { ...localTransport(hostVariables(process.env)), reboot };
  const patient = { owner, host: HOST, probe, transport };
  return {
    abilities: healthAbilities(patient),
    recoverAndCheck: (recovery) =>
      recoverAndCheck(patient, { id: 'check', deviceId: 'gpu', recovery }, signal),
    isCured: () => existsSync(cure),
  };
}

const ALLOWED = 'allow: { reboots: true }\n';

test('a reset runs its hook, and the device is checked after it', async () => {
  const patient = await patientWith('hooks: { reset: CURE }');
  expect(patient.abilities).toEqual(['reset']);
  expect(await patient.treat(null)).toMatchObject({ outcome: 'failed' });
  expect(await patient.treat('reset')).toMatchObject({ outcome: 'passed' });
});

test("nothing is rebooted without the owner's leave, whatever the lab orders", async () => {
  const hooks = 'hooks: { reboot: CURE, power-cycle: CURE }';
  const patient = await patientWith(hooks, { canReboot: true });
  expect(patient.abilities).toEqual([]);
  for (const step of ['reboot', 'power-cycle']) await patient.treat(step);
  expect(patient.isCured()).toBe(false);
});

test('a remote host is rebooted by its transport, and checked when that returns', async () => {
  const patient = await patientWith(ALLOWED, { canReboot: true });
  expect(patient.abilities).toEqual(['reboot', 'risks-reboots']);
  expect(await patient.treat('reboot')).toMatchObject({ outcome: 'passed' });
});

test('a host that a hook is taking down passes no check', async () => {
  const patient = await patientWith(`${ALLOWED}hooks: { power-cycle: CURE }`);
  expect(await patient.treat('power-cycle')).toMatchObject({ outcome: 'inconclusive' });
  expect(patient.isCured()).toBe(true);
});

test('the lab is told that a hook failed, and not what it printed', async () => {
  const patient = await patientWith('hooks: { reset: [sh, -c, "echo password; exit 7"] }');
  expect(await patient.treat('reset')).toEqual({
    outcome: 'failed',
    detail: 'Seen. The reset before it failed. Its hook ended with exit code 7.',
  });
});
