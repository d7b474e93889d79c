import { onTestFinished } from 'vitest';
import { reachByAdb } from '../../agent/transports/adb.ts';
import { DEFAULT_PHONE_LIMITS } from '../../agent/transports/android/battery-and-heat.ts';
import { reachBySsh } from '../../agent/transports/ssh.ts';
import { startPhone } from './phone/phone.ts';
import { startSshd } from './sshd.ts';

export const NEVER = new AbortController().signal;

const VISIT = { tenant: 'tenant', freeBytes: 2 ** 20, env: process.env, signal: NEVER };

export async function reachSshd(sshd, visit = {}) {
  const remote = await reachBySsh(sshd.address, { ...VISIT, ...visit });
  onTestFinished(() => remote.close());
  return { ...remote, device: sshd };
}

export async function reachPhone(phone, visit = {}) {
  const env = { ...process.env, ...phone.client };
  const address = { ...DEFAULT_PHONE_LIMITS, serial: phone.serial };
  return { ...(await reachByAdb(address, { ...VISIT, env, ...visit })), device: phone };
}

/** Each starts a host with these variables, and reaches it. */
export const REMOTES = {
  ssh: async (env = {}, visit = {}) => reachSshd(await startSshd(env), visit),
  adb: async (env = {}, visit = {}) => reachPhone(await startPhone({ env }), visit),
};
