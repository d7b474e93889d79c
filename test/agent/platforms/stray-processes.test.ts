import { randomUUID } from 'node:crypto';
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { startOf } from '../../../agent/platforms/process-table.ts';
import { filesHolding, processesWith } from '../../../agent/platforms/stray-processes.ts';
import { scratchFolder } from '../../support/vklab.ts';

function sleepWith(env: Record<string, string>, program = 'sleep') {
  const sleep = execa(program, ['600'], { env, detached: true, reject: false });
  onTestFinished(() => void sleep.kill());
  return sleep.pid;
}

// Linux's own ps plays FreeBSD's.
it.each(['linux', 'freebsd'] as const)('finds a process by its variable as on %s', async (os) => {
  const mark = randomUUID();
  const marked = sleepWith({ BEFORE: 'x'.repeat(5000), MARK: mark });
  sleepWith({ MARK: randomUUID() });
  expect(await processesWith(`MARK=${mark}`, startOf(marked), os)).toEqual([marked]);
});

it('finds one whatever it calls itself', async () => {
  const program = join(await scratchFolder(), 'a) 0 0 0 (b');
  await symlink('/bin/sleep', program);
  const mark = randomUUID();
  const marked = sleepWith({ MARK: mark }, program);
  expect(await processesWith(`MARK=${mark}`, startOf(marked))).toEqual([marked]);
});

it('gives up on a file that never answers, as those of a stuck process do, and reads the rest', async () => {
  const folder = await scratchFolder();
  const [stuck, marked] = [join(folder, 'stuck'), join(folder, 'marked')];
  await execa('mkfifo', [stuck]);
  await writeFile(marked, 'A=1\0MARK=1\0');
  expect(await filesHolding('MARK=1', [stuck, marked])).toEqual([marked]);
});
