import { collectOutput } from '../platforms/process.ts';
import type { Transport } from '../transports/transport.ts';

/** Runs a tool on a device's host, and gives the lines of its stdout. A tool that is missing has none. */
export type AskHost = (file: string, args: string[]) => Promise<string[]>;

/** A tool that asks a hung driver can wait forever. */
const TIME_LIMIT_MS = 10_000;

export function askThrough(transport: Transport, signal: AbortSignal): AskHost {
  return async (file, args) => {
    const either = AbortSignal.any([signal, AbortSignal.timeout(TIME_LIMIT_MS)]);
    const output = await collectOutput(transport, { file, args, signal: either }).catch(() => null);
    return output?.stdout ?? [];
  };
}

/** Each line of each file that these shell globs match, with the file's path. */
export async function askFiles(ask: AskHost, patterns: string[]): Promise<[string, string][]> {
  const lines = await ask('sh', ['-c', `grep -sH . ${patterns.join(' ')}`]);
  return lines.flatMap((line) => {
    // A folder may be named after a PCI address, which has colons too.
    const [, path, value] = /^(.*\/[^/:]+):(.*)$/.exec(line) ?? [];
    return path && value ? [[path, value] as [string, string]] : [];
  });
}
