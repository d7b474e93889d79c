import { readFile } from 'node:fs/promises';
import { availableParallelism, hostname, release, version } from 'node:os';
import { parseEnv } from 'node:util';
import type { Host } from '../../core/devices/device.ts';

/** The machine that this process runs on. */
export async function describeHost(): Promise<Host> {
  return {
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
