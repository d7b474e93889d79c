import { createHash } from 'node:crypto';
import { lstat, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';

const IDENTITY = ['-c', 'user.name=vklab', '-c', 'user.email=vklab@example.invalid'];

export async function git(folder: string, ...args: string[]) {
  const { stdout } = await execa('git', [...IDENTITY, ...args], { cwd: folder });
  return stdout;
}

export async function writeFiles(folder: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
}

/** Commits the files on the current branch, and returns the commit. */
export async function commit(folder: string, files: Record<string, string | Buffer>) {
  await writeFiles(folder, files);
  await git(folder, 'add', '--all');
  await git(folder, 'commit', '--quiet', '--message', `Change ${Object.keys(files).join(', ')}`);
  return git(folder, 'rev-parse', 'HEAD');
}

/** Every file under a folder, `.git` included, with its content's hash and its time. */
export async function fingerprint(folder: string) {
  const files: Record<string, string> = {};
  for (const path of await readdir(folder, { recursive: true })) {
    const status = await lstat(join(folder, path));
    const content = status.isFile() ? await readFile(join(folder, path)) : '';
    files[path] = `${createHash('sha1').update(content).digest('hex')} ${status.mtimeMs}`;
  }
  return files;
}
