import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { join, quote } from 'shlex';
import type { Host } from '../../../core/devices/device.ts';
import { LabError } from '../../../core/errors.ts';
import type { Variables } from '../../../core/variables.ts';
import { operatingSystem, readSystemLog } from '../../platforms/operating-system.ts';
import type { ScratchFolder } from '../scratch-folder.ts';
import type { Transport } from '../transport.ts';
import { RemoteFileCache } from './file-cache.ts';
import { runRemotely } from './run-program.ts';
import type { RemoteShell } from './shell.ts';

interface RemoteSite {
  shell: RemoteShell;
  host: Host;
  env: Variables;
  /** The folder on the host that holds all that this agent keeps there. */
  root: string;
  /** Ends a push. */
  signal: AbortSignal;
}

/** The exit codes of a program that could not be started. */
const NOT_STARTED = [126, 127];

/** The transport to any host that has a POSIX shell. */
export function remoteTransport({ shell, host, env, root, signal }: RemoteSite): Transport {
  const { os, cores } = host;
  const store = new RemoteFileCache(shell, root, signal);
  return {
    os,
    cores,
    isRemote: true,
    env,
    push: (path) => store.push(path),
    scratch: () => remoteScratch(shell, root),
    async run(invocation) {
      const { file } = invocation;
      const exit = await runRemotely(shell.link, {
        ...invocation,
        env: { ...env, ...invocation.env },
      });
      const mayBeGone = file.startsWith(root) && NOT_STARTED.includes(exit.code ?? 0);
      if (mayBeGone && !(await shell.ask('test', ['-x', file]))) {
        throw new LabError(`${file} was removed from the device's host, or may not be run there.`);
      }
      return exit;
    },
    systemLog: (since) => readSystemLog(os, shell.ask, since),
    async shaderCache(extra) {
      const folders = operatingSystem(os).shaderCaches({ ...env, ...extra });
      const script = `find ${join(folders)} -type f -exec ls -ln {} + 2>/dev/null; true`;
      const lines = folders.length > 0 ? await shell.lines('list the shader cache', script) : [];
      const sizes = lines.map((line) => Number(line.split(/\s+/)[4]) || 0);
      return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
    },
  };
}

async function remoteScratch(shell: RemoteShell, root: string): Promise<ScratchFolder> {
  const path = posix.join(root, 'scratch', randomUUID());
  await shell.bytes('make a folder', `mkdir -p ${quote(path)}`);
  return {
    path,
    async write(name, text) {
      const file = posix.join(path, name);
      await shell.bytes(`write ${name}`, `cat >${quote(file)}`, { input: Readable.from([text]) });
      return file;
    },
    read(name, offset, length) {
      const file = quote(posix.join(path, name));
      // Tested code may have put a link or a pipe in a file's place.
      const script = `[ -f ${file} ] && [ ! -h ${file} ] || exit 0
tail -c +${offset + 1} ${file} | head -c ${length}`;
      return shell.bytes(`read ${name}`, script);
    },
    async remove() {
      // After a lost connection this would only hide the first error. The folder is swept up later.
      await shell.ask('rm', ['-rf', path]).catch(() => null);
    },
  };
}
