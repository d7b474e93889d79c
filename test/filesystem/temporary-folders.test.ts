import { once } from 'node:events';
import { mkdir, readdir, utimes } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { removeAbandonedFolders } from '../../cli/machine/folders.ts';
import { makeTemporaryFolder, temporaryPrefix } from '../../filesystem/temporary-folders.ts';
import { scratchFolder } from '../support/vklab.ts';

/** A folder in `parent`, named as the process with this id would name it. */
async function folderOf(pid: number, parent: string) {
  const folder = `${temporaryPrefix('scratch', parent).replace(/\d+-$/, `${pid}-`)}abcdef`;
  await mkdir(join(folder, 'contents'), { recursive: true });
  return folder;
}

async function endedProcess() {
  const child = execa('true');
  await child;
  return Number(child.pid);
}

test("a new folder displaces those of ended processes, and no running one's", async () => {
  const parent = await scratchFolder();
  // The shell becomes a program that never waits for its child.
  const keeper = execa('sh', ['-c', 'sleep 1000 & echo $!; exec sleep 1000'], { reject: false });
  onTestFinished(() => void keeper.kill());
  const zombie = Number((await once(keeper.stdout, 'data'))[0]);
  process.kill(zombie, 'SIGKILL');
  await expect
    .poll(async () => (await execa('cat', [`/proc/${zombie}/stat`])).stdout)
    .toMatch(/\) Z /);

  await folderOf(await endedProcess(), parent);
  await folderOf(zombie, parent);
  const kept = [await folderOf(Number(keeper.pid), parent), join(parent, 'vklab-of-the-user')];
  await mkdir(join(parent, 'vklab-of-the-user'));
  kept.push(await makeTemporaryFolder('first', parent), await makeTemporaryFolder('next', parent));
  expect((await readdir(parent)).sort()).toEqual(kept.map((path) => basename(path)).sort());
});

test("another container's folder stays until it has lain idle for a day", async () => {
  const parent = await scratchFolder();
  const pid = await endedProcess();
  const [busy, idle] = ['aaaaaa', 'bbbbbb'].map((end) => `vklab-scratch-00000000-${pid}-${end}`);
  for (const name of [busy, idle]) await mkdir(join(parent, name));
  await utimes(join(parent, idle), 0, 0);
  const own = basename(await makeTemporaryFolder('work', parent));
  expect((await readdir(parent)).sort()).toEqual([busy, own]);
});

test('a command clears the data folder of them, wherever they were made', async () => {
  const data = await scratchFolder();
  const pid = await endedProcess();
  const places = ['', 'agent/probe', 'agent/models', 'tools/cross', 'clones', 'repositories/a.git'];
  for (const place of places) await folderOf(pid, join(data, place));
  await removeAbandonedFolders({ VKLAB_DATA_DIR: data });
  const left = await readdir(data, { recursive: true });
  expect(left.filter((path) => path.includes('vklab-'))).toEqual([]);
});
