import type { Host } from '../../../core/devices/device.ts';
import type { Variables } from '../../../core/variables.ts';
import { hostVariables } from '../../platforms/host-variables.ts';
import { readBootId, readRelease } from '../../platforms/operating-system.ts';
import type { RemoteShell } from './shell.ts';

/** Node's names for what `uname -m` prints, where they differ. */
const ARCHITECTURES: Record<string, string> = {
  x86_64: 'x64',
  amd64: 'x64',
  aarch64: 'arm64',
  armv7l: 'arm',
  armv8l: 'arm',
};

const MAX_LABEL_LENGTH = 256;

const PRINT_FACTS = `uname -s && uname -n && uname -r && uname -m &&
{ nproc || sysctl -n hw.ncpu || echo 1; } 2>/dev/null`;

export async function describeRemoteHost(shell: RemoteShell): Promise<Host> {
  const lines = await shell.lines('run uname', PRINT_FACTS);
  const [system = '', name = '', kernel = '', machine = '', cores = ''] = lines;
  const os = system.toLowerCase();
  const [id, release] = await Promise.all([readBootId(os, shell.ask), readRelease(os, shell.ask)]);
  return {
    id,
    name,
    os,
    release: (release ?? system).slice(0, MAX_LABEL_LENGTH),
    kernel,
    arch: ARCHITECTURES[machine] ?? machine,
    cores: Number.parseInt(cores, 10) || 1,
  };
}

/** The variables of the host's shell that tested code may see. */
export async function readRemoteVariables(shell: RemoteShell): Promise<Variables> {
  const lines = await shell.lines('read the variables', 'env');
  const settings = lines.map((line) => /^(\w+)=(.*)$/.exec(line)?.slice(1) ?? []);
  return hostVariables(Object.fromEntries(settings.filter(({ length }) => length > 0)));
}
