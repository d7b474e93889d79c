import { baselineMet } from '../../core/devices/cpu-baseline.ts';
import type { Host } from '../../core/devices/device.ts';
import { collectOutput } from '../platforms/process.ts';
import type { Transport } from '../transports/transport.ts';

const TIME_LIMIT_MS = 60_000;

/**
 * Adds a Linux or Android host's CPU level and C library, which decide what binaries it can run.
 * It changes `host` itself, because a remote host's pause check updates that object after a reboot.
 */
export async function withAbi(host: Host, transport: Transport): Promise<Host> {
  if (host.os !== 'linux' && host.os !== 'android') return host;
  const [cpuinfo, libc] = await Promise.all([
    outputOf(transport, 'cat', '/proc/cpuinfo'),
    host.os === 'linux' ? libcOf(transport) : undefined,
  ]);
  const features = /^(?:flags|Features)\s*:(.*)$/m.exec(cpuinfo)?.[1]?.trim().split(/\s+/);
  return Object.assign(host, { cpu: baselineMet(features ?? [], host.arch), libc });
}

/** Such as `glibc 2.36`, for a Linux host that tells. */
export async function libcOf(transport: Transport): Promise<string | undefined> {
  const answer = await outputOf(transport, 'ldd', '--version');
  if (/^musl/.test(answer)) return 'musl';
  const version = /^ldd .* (\d+\.\d+)$/m.exec(answer)?.[1];
  return version && `glibc ${version}`;
}

async function outputOf(transport: Transport, file: string, arg: string): Promise<string> {
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  const { stdout, stderr } = await collectOutput(transport, { file, args: [arg], signal });
  return [...stdout, ...stderr].join('\n');
}
