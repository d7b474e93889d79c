import { randomUUID } from 'node:crypto';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { processesWith } from '../../../agent/platforms/marked-processes.ts';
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
  expect(await processesWith(`MARK=${mark}`, os)).toEqual([marked]);
});

it('finds one whatever it calls itself', async () => {
  const program = join(await scratchFolder(), 'a) 0 0 0 (b');
  await symlink('/bin/sleep', program);
  const mark = randomUUID();
  const marked = sleepWith({ MARK: mark }, program);
  expect(await processesWith(`MARK=${mark}`)).toEqual([marked]);
});
