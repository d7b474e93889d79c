import { posix } from 'node:path';
import { execa } from 'execa';
import type { Host } from '../../core/devices/device.ts';
import { InputError } from '../../core/errors.ts';
import { shellVariables } from '../platforms/host-variables.ts';
import { type PhoneLimits, phoneLimitsCheck } from './android/battery-and-heat.ts';
import { readAndroidLog } from './android/crash-logs.ts';
import { describePhone, readBuildIds } from './android/phone-info.ts';
import { readRemoteVariables } from './remote/host-info.ts';
import {
  type RemoteHost,
  type RemoteOptions,
  reachableCheck,
  rebootHost,
  remoteDiskCheck,
} from './remote/remote-host.ts';
import { RemoteShell } from './remote/shell.ts';
import { type ConnectionProblem, TIMEOUT_SECONDS } from './remote/shell-client.ts';
import { remoteTransport } from './remote/transport.ts';

/** The one place where Android's shell may both write and run programs. */
const FOLDER = '/data/local/tmp/vklab';

const NETWORK_SERIAL = /:\d+$/;

const PROBLEMS: ConnectionProblem[] = [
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
  { serial, ...limits }: PhoneLimits & { serial: string },
  { tenant, freeBytes, signal, timeoutSeconds = TIMEOUT_SECONDS, ...remote }: RemoteOptions,
): Promise<RemoteHost> {
  const client = { file: 'adb', env: shellVariables(remote.env), problems: PROBLEMS };
  const args = ['-s', serial, 'shell', '-T', 'exec sh'];
  const shell = new RemoteShell({ ...client, args, timeoutSeconds });
  // Their output and exit codes are unreliable. The next command shows whether they worked.
  const adb = (...words: string[]): Promise<unknown> =>
    execa('adb', words, { env: client.env, reject: false, timeout: timeoutSeconds * 1000 });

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
      reboot: (stop) => rebootHost(host, describe, () => adb('-s', serial, 'reboot'), stop),
    },
    pauseChecks: [
      reachableCheck(host, describe, remote.powerCycle),
      phoneLimitsCheck(shell, limits),
      remoteDiskCheck(shell, root, freeBytes),
    ],
    close: () => Promise.resolve(),
  };
}
