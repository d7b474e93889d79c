import { once } from 'node:events';
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { lockFolder } from '../../cli/folder-lock.ts';
import { InputError } from '../../core/errors.ts';
import { scratchFolder } from '../support/vklab.ts';

test('a folder has one holder at a time, by whatever path it is reached', async () => {
  const scratch = await scratchFolder();
  const folder = join(scratch, 'a'.repeat(200), 'b'.repeat(200));
  const release = await lockFolder(folder, 'lab');
  await symlink(folder, join(scratch, 'link'));

  await expect(lockFolder(folder, 'lab')).rejects.toThrow(`Another lab is already using ${folder}`);
  await expect(lockFolder(join(scratch, 'link'), 'lab')).rejects.toThrow(InputError);

  await release();
  const releaseAgain = await lockFolder(folder, 'lab');
  await release();
  await expect(lockFolder(folder, 'lab')).rejects.toThrow(InputError);
  await releaseAgain();
});

test('the lock dies with a killed holder, even if its children live on', async () => {
  const folder = await scratchFolder();
  const script = join(folder, 'holder.mjs');
  const contents = `
    import { spawn } from 'node:child_process';
    import { lockFolder } from '../../cli/folder-lock.ts';
    await lockFolder(process.argv[2], 'agent');
    console.log(spawn('sleep', ['600']).pid);`;
  const resolveDir = fileURLToPath(new URL('.', import.meta.url));
  await build({
    stdin: { contents, resolveDir },
    outfile: script,
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
  const holder = execa(process.execPath, [script, folder], { reject: false });
  const [child] = await once(holder.stdout, 'data');
  onTestFinished(() => void process.kill(Number(String(child))));
  await expect(lockFolder(folder, 'agent')).rejects.toThrow('Another agent');

  holder.kill('SIGKILL');
  await holder;

  const release = await lockFolder(folder, 'agent');
  await release();
});

test('a folder that cannot be made is named', async () => {
  const file = join(await scratchFolder(), 'file');
  await writeFile(file, '');
  await expect(lockFolder(file, 'lab')).rejects.toThrow(`Cannot keep files in ${file}`);
});
