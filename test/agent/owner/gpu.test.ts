import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { idleCheck } from '../../../agent/owner/availability.ts';
import { DisplayGuard } from '../../../agent/owner/display-guard.ts';
import { loadBetween } from '../../../agent/owner/owner-activity.ts';
import { runProgram } from '../../../agent/suites/run-program.ts';
import { localTransport } from '../../../agent/transports/local.ts';
import { Transcript } from '../../../core/engine/process/transcript.ts';
import { parseOwnerSettings } from '../../../core/owner/settings.ts';
import { GEFORCE, LAVAPIPE } from '../../support/fleet.ts';
import { scratchFolder } from '../../support/vklab.ts';

const signal = AbortSignal.any([]);
const settings = (yaml) => parseOwnerSettings('owner.yml', yaml);
const USED = 'its owner is using it';

/** This machine, with a tool that prints the given text. */
async function hostWith(tool, text) {
  const folder = await scratchFolder();
  await writeFile(join(folder, tool), `#!/bin/sh\necho '${text}'`, { mode: 0o755 });
  return localTransport({ PATH: `${folder}:${process.env.PATH}` });
}

test('a host is idle only some time after its owner has left it', async () => {
  const flag = join(await scratchFolder(), 'busy');
  const owner = settings(`idle-only: yes\nidle-after: 60\nhooks: { busy: [test, -e, ${flag}] }`);
  let now = 0;
  const gate = idleCheck(owner, { os: 'freebsd' }, () => now);
  expect(await gate(signal)).toBeNull();
  await writeFile(flag, '');
  expect(await gate(signal)).toBe(USED);
  await rm(flag);
  now = 59_000;
  expect(await gate(signal)).toBe(USED);
  now = 60_000;
  expect(await gate(signal)).toBeNull();
});

test('a host that cannot tell is not taken for idle', async () => {
  const overSsh = { os: 'linux', isRemote: true };
  expect(await idleCheck(settings('idle-only: yes'), overSsh)(signal)).toContain('needs a `busy`');
  const broken = settings('idle-only: yes\nhooks: { busy: /no/such/program }');
  await expect(idleCheck(broken, overSsh)(signal)).rejects.toThrow('exit code 0 or 1');
  expect(await idleCheck(settings(''), overSsh)(signal)).toBeNull();
});

test("the owner's programs on a GPU count, and the agent's own do not", async () => {
  const own = execa('sleep', ['600'], { reject: false });
  onTestFinished(() => void own.kill());
  const pauseWith = async (row) => {
    const host = await hostWith('nvidia-smi', `# gpu pid type sm mem\n    0   ${row}   6   -  x`);
    return idleCheck(settings('idle-only: yes'), host)(signal);
  };
  expect(await pauseWith(`${process.ppid}  C   -`)).toBe(USED);
  expect(await pauseWith(`${process.ppid}  G  70`)).toBe(USED);
  expect(await pauseWith(`${process.ppid}  G   2`)).toBeNull();
  expect(await pauseWith(`${own.pid}  C+G  98`)).toBeNull();
});

test.each([
  ['android', 'dumpsys', '  mWakefulness=Awake', USED],
  ['android', 'dumpsys', '  mWakefulness=Dozing', null],
  ['darwin', 'ioreg', '  "HIDIdleTime" = 2000000000', USED],
  ['darwin', 'ioreg', '  "HIDIdleTime" = 90000000000', null],
])('on %s, %s tells by %s', async (os, tool, line, pause) => {
  const host = { ...(await hostWith(tool, line)), os };
  expect(await idleCheck(settings('idle-only: yes'), host)(signal)).toBe(pause);
});

test("a client's load is that of its busiest engine", () => {
  const amd = (ns) => `drm-engine-gfx:\t${ns} ns\ndrm-engine-capacity-dec:\t2\n`;
  const xe = (busy, all) => `drm-cycles-rcs:\t${busy}\ndrm-total-cycles-rcs:\t${all}\n`;
  expect(loadBetween(amd(1e8), amd(3.5e8), 500)).toBe(50);
  expect(loadBetween(xe(10, 100), xe(35, 200), 500)).toBe(25);
  expect(loadBetween(amd(1e8), '', 500)).toBe(0);
});

const HANGS = 'exec sleep 600';
const LOSES = 'echo "vk::Queue::submit: ErrorDeviceLost" >&2; kill -ABRT $$';

test.each([
  ['a hang', HANGS, GEFORCE, 'Enabled', '', false],
  ['a lost device', LOSES, GEFORCE, 'Enabled', '', false],
  ['a crash', 'kill -SEGV $$', GEFORCE, 'Enabled', '', true],
  ['a hang with no display', HANGS, GEFORCE, 'Disabled', '', true],
  ['a hang in software', HANGS, LAVAPIPE, 'Enabled', '', true],
  ['a hang that is allowed', HANGS, GEFORCE, 'Enabled', 'allow: { display-hangs: yes }', true],
])('whether a job goes on after %s', async (_, script, device, display, yaml, goesOn) => {
  const transport = await hostWith('nvidia-smi', `GPU-1, ${device.name}, ${display}`);
  const guard = new DisplayGuard({ owner: settings(yaml), transport });
  const run = (jobId, line) => {
    const limits = { hangSeconds: line === HANGS ? 0.1 : 100, limitSeconds: 100 };
    const launch = { file: 'sh', args: ['-c', line], activity: 'testing', ...limits };
    const launchGuard = guard.guardFor(jobId, device);
    const runner = { transport, guard: launchGuard, log() {}, progress() {}, signal };
    return runProgram({ ...launch, transcript: new Transcript() }, { env: {} }, runner).then(
      () => 'ran',
      ({ message }) => message,
    );
  };
  expect(await run('job', script)).toBe('ran');
  expect(await run('job', 'true')).toMatch(goesOn ? 'ran' : 'The GPU hung while testing.');
  expect(await run('another job', 'true')).toBe('ran');
});
