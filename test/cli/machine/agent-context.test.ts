import { expect, test } from 'vitest';
import { pauseReason } from '../../../agent/pause-checks.ts';
import { reachableCheck } from '../../../agent/transports/remote/remote-host.ts';
import { createAgentContext } from '../../../cli/machine/agent-context.ts';
import { HOST } from '../../support/fleet.ts';
import { machineWith } from '../../support/sandbox.ts';
import { scratchFolder } from '../../support/vklab.ts';

test('an agent learns that its remote host has rebooted', async () => {
  const folder = await scratchFolder();
  const env = { VKLAB_DATA_DIR: folder, VKLAB_PROBE: process.execPath, VKLAB_LAYER: 'off' };
  const signal = AbortSignal.any([]);
  const host = { ...HOST, id: 'first boot' };
  const pauseChecks = [reachableCheck(host, async () => ({ ...HOST, id: 'second boot' }))];
  const remote = { host, transport: machineWith(), pauseChecks };
  const context = await createAgentContext({ build: false }, { env, folder, signal, remote });

  await pauseReason(context.pauseChecks, signal);
  expect(context.host).toMatchObject({ id: 'second boot', libc: expect.stringMatching(/^glibc/) });
});
