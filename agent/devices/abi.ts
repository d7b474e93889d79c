import { baselineMet } from '../../core/devices/cpu-baseline.ts';
import type { Host } from '../../core/devices/device.ts';
import type { Transport } from '../transports/transport.ts';

const TIME_LIMIT_MS = 60_000;

/**
 * Adds what a host asks of binaries beyond its platform. Only Linux and Android tell. It makes no
 * copy, which a remote host's gates would not keep true through a reboot.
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
  const lines: string[] = [];
  const onLine = (line: string): void => void lines.push(line);
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  await transport.run({ file, args: [arg], env: {}, onLine, signal });
  return lines.join('\n');
}
