import { posix } from 'node:path';
import { execa } from 'execa';
import type { Host } from '../../core/devices/device.ts';
import { InputError } from '../../core/errors.ts';
import { type Comfort, comfortGate } from '../android/comfort.ts';
import { readAndroidLog } from '../android/logs.ts';
import { describePhone, readBuildIds } from '../android/phone.ts';
import { shellVariables } from '../platforms/host-variables.ts';
import { type Obstacle, PATIENCE_SECONDS } from './remote/link.ts';
import { type Remote, reachGate, rebootHost, roomGate, type Visit } from './remote/remote.ts';
import { Shell } from './remote/shell.ts';
import { readRemoteVariables } from './remote/survey.ts';
import { remoteTransport } from './remote/transport.ts';

/** The one place where Android's shell may both write and run programs. */
const FOLDER = '/data/local/tmp/vklab';

const NETWORK_SERIAL = /:\d+$/;

const OBSTACLES: Obstacle[] = [
  {
    pattern: /unauthorized/,
    reason: "the phone has not authorised the agent's computer",
    remedy: 'Unlock it, and allow USB debugging with "Always allow from this computer" ticked.',
  },
  {
    pattern: /no permissions|insufficient permissions/,
    reason: "the agent's user may not open the phone's USB device",
    remedy: "Install Android's udev rules, and add the user to the group plugdev.",
  },
  { pattern: /not found|no devices/, reason: 'adb lists no phone with its serial number' },
  { pattern: /offline|still (connecting|authorizing)|closed/, reason: 'the phone is offline' },
];

/** A serial number as `adb devices` lists it, or the HOST:PORT of a phone on the network. */
export function parseSerial(text: string): string {
  const serial = text.trim();
  if (/^[\w[][!-~]*$/.test(serial)) return serial;
  throw new InputError(`\`${text}\` is no serial number. \`adb devices\` lists them.`);
}

/** Reaches a phone with the system's `adb`. */
export async function reachByAdb(
  { serial, ...comfort }: Comfort & { serial: string },
  { tenant, freeBytes, signal, patienceSeconds = PATIENCE_SECONDS, ...visit }: Visit,
): Promise<Remote> {
  const client = { file: 'adb', env: shellVariables(visit.env), obstacles: OBSTACLES };
  const args = ['-s', serial, 'shell', '-T', 'exec sh'];
  const shell = new Shell({ ...client, args, patienceSeconds });
  // What these say is no guide, and the next command shows whether they worked.
  const adb = (...words: string[]): Promise<unknown> =>
    execa('adb', words, { env: client.env, reject: false, timeout: patienceSeconds * 1000 });

  async function describe(): Promise<Host> {
    // adb finds a USB phone again by itself, and gives up on one on the network.
    if (NETWORK_SERIAL.test(serial)) await adb('connect', serial);
    return describePhone(shell);
  }

  const host = await describe();
  const env = await readRemoteVariables(shell);
  const root = posix.join(FOLDER, tenant);
  return {
    host,
    transport: {
      ...remoteTransport({ shell, host, env, root, signal }),
      systemLog: (since, pid) => readAndroidLog(shell, root, since, pid),
      environment: () => readBuildIds(shell),
      async reboot(stop) {
        Object.assign(host, await rebootHost(describe, () => adb('-s', serial, 'reboot'), stop));
      },
    },
    gates: [
      reachGate(host, describe, visit.powerCycle),
      comfortGate(shell, comfort),
      roomGate(shell, root, freeBytes),
    ],
    close: () => Promise.resolve(),
  };
}
