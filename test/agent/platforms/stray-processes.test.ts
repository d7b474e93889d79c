import { randomUUID } from 'node:crypto';
import { readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { startOf } from '../../../agent/platforms/process-table.ts';
import {
  filesHolding,
  possibleStrays,
  processesWith,
} from '../../../agent/platforms/stray-processes.ts';
import { scratchFolder } from '../../support/vklab.ts';

/** Runs a program that leaves an orphan in a process group of its own. */
async function leaveStray(env: Record<string, string>, sleep = 'sleep') {
  const script = 'setsid "$0" 600 >/dev/null 2>&1 & echo $!; read _';
  const shell = execa('sh', ['-c', script, sleep], { env, detached: true, reject: false });
  const program = { pid: shell.pid, start: startOf(shell.pid) };
  shell.stdin.end();
  const stray = Number((await shell).stdout);
  onTestFinished(() => void process.kill(stray));
  await expect.poll(() => readFile(`/proc/${stray}/cmdline`, 'utf8')).toBe(`${sleep}\x00600\x00`);
  return { program, stray };
}

// Linux's own ps plays FreeBSD's.
it.each(['linux', 'freebsd'] as const)('finds a process by its variable as on %s', async (os) => {
  const mark = randomUUID();
  const { program, stray } = await leaveStray({ BEFORE: 'x'.repeat(5000), MARK: mark });
  await leaveStray({ MARK: randomUUID() });
  expect(await processesWith(`MARK=${mark}`, program, os)).toEqual([stray]);
});

it('finds one whatever it calls itself', async () => {
  const sleep = join(await scratchFolder(), 'a) 0 0 0 (b');
  await symlink('/bin/sleep', sleep);
  const mark = randomUUID();
  const { program, stray } = await leaveStray({ MARK: mark }, sleep);
  expect(await processesWith(`MARK=${mark}`, program)).toEqual([stray]);
});

it('does not read the variables of other programs that run meanwhile', async () => {
  const { program, stray } = await leaveStray({});
  const other = execa('sleep', ['600'], { detached: true, reject: false });
  onTestFinished(() => void other.kill());
  const suspects = await possibleStrays(program);
  expect(suspects).toContain(stray);
  expect(suspects).not.toContain(other.pid);
});

it('gives up on a file that never answers, as those of a stuck process do, and reads the rest', async () => {
  const folder = await scratchFolder();
  const [stuck, marked] = [join(folder, 'stuck'), join(folder, 'marked')];
  await execa('mkfifo', [stuck]);
  await writeFile(marked, 'A=1\0MARK=1\0');
  expect(await filesHolding('MARK=1', [stuck, marked])).toEqual([marked]);
});
