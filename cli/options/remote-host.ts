import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { keyOf } from '../../agent/cache/lru-folders.ts';
import { powerCycleOf } from '../../agent/devices/recovery.ts';
import { parseSerial, reachByAdb } from '../../agent/transports/adb.ts';
import {
  DEFAULT_PHONE_LIMITS,
  type PhoneLimits,
} from '../../agent/transports/android/battery-and-heat.ts';
import type { RemoteHost, RemoteOptions } from '../../agent/transports/remote/remote-host.ts';
import { Unreachable } from '../../agent/transports/remote/shell-client.ts';
import { parseSshAddress, reachBySsh } from '../../agent/transports/ssh.ts';
import { InputError } from '../../core/errors.ts';
import { agentFolder } from '../machine/folders.ts';
import { readOwnerSettings } from '../machine/owner-settings.ts';

export interface RemoteFlags extends Partial<PhoneLimits> {
  ssh?: string;
  sshConfig?: string;
  adb?: string;
}

/** Another host than this machine, as the flags name it. */
export interface RemoteDestination {
  /** Holds its agent's credential and workspaces, so that many such agents share a machine. */
  folder: string;
  reach(signal: AbortSignal): Promise<RemoteHost>;
}

export function addRemoteOptions(command: Command): void {
  command
    .option('--ssh <[user@]host[:port]>', 'use the GPUs of a host that ssh reaches')
    .option('--ssh-config <file>', "a file for ssh to read in place of the user's config")
    .addOption(new Option('--adb <serial>', 'use the GPU of an Android device').conflicts('ssh'));
}

export function addComfortOptions(command: Command): void {
  const { minBattery, maxTemperature } = DEFAULT_PHONE_LIMITS;
  command
    .option('--min-battery <percent>', 'a phone rests below this charge', upTo100, minBattery)
    .option('--max-temperature <°C>', 'and above this heat', upTo100, maxTemperature);
}

/** Null where the flags mean this machine. */
export function destinationOf(
  flags: RemoteFlags,
  env: NodeJS.ProcessEnv,
): RemoteDestination | null {
  if (flags.sshConfig !== undefined && flags.ssh === undefined) {
    throw new InputError('--ssh-config needs --ssh.');
  }
  if (flags.ssh !== undefined) {
    const address = { ...parseSshAddress(flags.ssh), config: configFile(flags.sshConfig) };
    const parts = ['ssh', address.user, address.host.toLowerCase(), address.port];
    return destination(parts.filter(Boolean).join('-'), env, (visit) => reachBySsh(address, visit));
  }
  if (flags.adb === undefined) return null;
  const phone = { ...DEFAULT_PHONE_LIMITS, ...flags, serial: parseSerial(flags.adb) };
  return destination(`adb-${phone.serial}`, env, (visit) => reachByAdb(phone, visit));
}

function destination(
  name: string,
  env: NodeJS.ProcessEnv,
  reach: (visit: RemoteOptions) => Promise<RemoteHost>,
): RemoteDestination {
  const folder = join(agentFolder(env), 'hosts', name.replace(/[^\w.-]/g, '_'));
  return {
    folder,
    async reach(signal) {
      const owner = await readOwnerSettings(env);
      const visit = {
        tenant: keyOf(hostname(), folder),
        freeBytes: owner.disk.freeBytes,
        powerCycle: powerCycleOf(owner),
        env,
        signal,
      };
      return reach(visit).catch((error: unknown) => {
        throw error instanceof Unreachable && error.remedy ? new InputError(error.message) : error;
      });
    },
  };
}

function configFile(file: string | undefined): string | undefined {
  if (file === undefined) return undefined;
  if (existsSync(file)) return resolve(file);
  throw new InputError(`--ssh-config names ${resolve(file)}, which does not exist.`);
}

function upTo100(text: string): number {
  const number = Number(text);
  if (text.trim() && number >= 0 && number <= 100) return number;
  throw new InvalidArgumentError('It must be a number from 0 to 100.');
}
