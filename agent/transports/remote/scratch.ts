import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { quote } from 'shlex';
import type { ScratchFolder } from '../scratch-folder.ts';
import type { RemoteShell } from './shell.ts';

export async function remoteScratch(shell: RemoteShell, root: string): Promise<ScratchFolder> {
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
