import { readFile } from 'node:fs/promises';
import { availableParallelism, hostname, release, version } from 'node:os';
import { parseEnv } from 'node:util';
import type { Host } from '../../core/devices/device.ts';

/** The machine that this process runs on. */
export async function describeHost(): Promise<Host> {
  return {
    id: await bootId(),
    name: hostname(),
    os: process.platform,
    release: (await distribution()) ?? version().slice(0, 256),
    kernel: release(),
    arch: process.arch,
    cores: availableParallelism(),
  };
}

async function distribution(): Promise<string | undefined> {
  const text = await readFile('/etc/os-release', 'utf8').catch(() => '');
  return (parseEnv(text) as NodeJS.Dict<string>).PRETTY_NAME;
}

/** Containers have names and machine ids of their own, but they share the kernel that booted. */
async function bootId(): Promise<string | undefined> {
  const text = await readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => '');
  return text.trim() || undefined;
}
