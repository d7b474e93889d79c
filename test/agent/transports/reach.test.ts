import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { powerCycleOf } from '../../../agent/devices/recovery.ts';
import { reachableCheck } from '../../../agent/transports/remote/remote-host.ts';
import { Unreachable } from '../../../agent/transports/remote/shell-client.ts';
import { parseOwnerSettings } from '../../../core/owner/settings.ts';
import { HOST } from '../../support/fleet.ts';
import { scratchFolder } from '../../support/vklab.ts';

const { signal } = new AbortController();
const SILENT = new Unreachable('it does not answer');

/** Looks at a host at each of these minutes, and gives the hosts that the hook was run for. */
async function cyclesOver(looks, { reboots = true } = {}) {
  const log = join(await scratchFolder(), 'cycles');
  const hook = JSON.stringify(['sh', '-c', `echo $VKLAB_DEVICE_HOST >>'${log}'`]);
  const settings = `allow: { reboots: ${reboots} }\nhooks: { power-cycle: ${hook} }`;
  let look = {};
  const gate = reachableCheck(
    { ...HOST },
    async () => (look.trouble ? Promise.reject(look.trouble) : HOST),
    powerCycleOf(parseOwnerSettings('owner.yml', settings)),
    () => look.minute * 60_000,
  );
  for (const [minute, trouble] of Object.entries(looks)) {
    look = { minute, trouble };
    expect(await gate(signal)).toBe(trouble?.reason ?? null);
  }
  return existsSync(log) ? (await readFile(log, 'utf8')).trim().split('\n') : [];
}

test('a frozen host is power-cycled once in each outage', async () => {
  const outage = { 0: SILENT, 3: SILENT, 4: SILENT, 60: SILENT };
  expect(await cyclesOver(outage)).toEqual([HOST.name]);
  expect(await cyclesOver({ ...outage, 61: null, 62: SILENT, 65: SILENT })).toHaveLength(2);
});

test('a host that comes back by itself is left alone', async () => {
  expect(await cyclesOver({ 0: SILENT, 2: SILENT, 3: null, 4: SILENT, 6: SILENT })).toEqual([]);
});

test('so is one that turns the agent away, or whose owner allows no reboots', async () => {
  const refusal = new Unreachable('its ssh host key has changed', 'Remove the old key.');
  expect(await cyclesOver({ 0: refusal, 9: refusal })).toEqual([]);
  expect(await cyclesOver({ 0: SILENT, 9: SILENT }, { reboots: false })).toEqual([]);
});
