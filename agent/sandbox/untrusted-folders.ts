import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { execa } from 'execa';
import { LabError } from '../../core/errors.ts';
import { remove } from '../cache/lru-folders.ts';

/** Ninja compares modification times to the nanosecond, and Node's own copy rounds them. */
export async function copyFolder(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  const args = ['--archive', '--reflink=auto', '--', `${from}/.`, to];
  const { failed, stderr } = await execa('cp', args, { reject: false });
  if (failed) throw new LabError(`Could not copy ${from}: ${stderr.split('\n')[0]}`);
}

/** Removes a folder in which hostile code may have taken away rights, or nested without end. */
export async function discardFolder(folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  if (process.platform === 'win32') return remove(folder);
  // Neither follows a link that it meets on its way.
  await execa('chmod', ['-R', 'u+rwX', folder], { reject: false, stdio: 'ignore' });
  const { failed } = await execa('rm', ['-rf', folder], { reject: false, stdio: 'ignore' });
  if (failed) throw new LabError(`Could not remove ${folder}.`);
}
