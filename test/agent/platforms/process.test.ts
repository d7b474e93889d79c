import { readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { runProcess } from '../../../agent/platforms/process.ts';
import { MAX_LINE_LENGTH } from '../../../core/line-splitter.ts';
import { shellProgram } from '../../support/programs.ts';
import { vklab } from '../../support/vklab.ts';

/** A zombie has ended, and only waits for a parent. */
async function isRunning(pid: string) {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => ') Z ');
  return !stat.includes(') Z ');
}

async function run(script: string, stopAt?: string) {
  const lines: string[] = [];
  const stop = new AbortController();
  const exit = await runProcess({
    file: 'sh',
    args: ['-c', script],
    env: { PATH: process.env.PATH },
    onLine: (line) => (line === stopAt ? stop.abort() : lines.push(line)),
    signal: stop.signal,
  });
  return { ...exit, lines };
}

it('gives the real exit code or signal, and a last line with no ending', async () => {
  expect(await run('printf "a\\r\\nb"; exit 7')).toEqual({
    code: 7,
    signal: null,
    lines: ['a', 'b'],
  });
  expect(await run('kill -SEGV $$')).toMatchObject({ code: null, signal: 'SIGSEGV' });
});

it('cuts a line that never ends', async () => {
  const { lines } = await run('head -c 5000000 /dev/zero');
  expect(lines.map((line) => line.length)).toEqual([MAX_LINE_LENGTH]);
});

it.each([
  ['is stopped', 'echo ready; wait'],
  ['ends by itself', 'exit 0'],
])(
  'leaves no descendant when a program %s, even one that ignores SIGTERM or left the group',
  async (_, end) => {
    const { lines } = await run(
      `trap "" TERM; sleep 600 & echo $!; setsid sleep 600 & echo $!; ${end}`,
      'ready',
    );
    expect(lines).toHaveLength(2);
    for (const pid of lines)
      await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
  },
);

it('leaves no program behind when vklab itself is killed', async () => {
  const program = await shellProgram('echo $$ > "$0.pid"; exec sleep 600');
  const command = vklab(['ops', program]);
  const pid = async () => (await execa('cat', [`${program}.pid`], { reject: false })).stdout;
  await expect.poll(pid, { timeout: 30_000 }).not.toBe('');
  command.kill('SIGKILL');
  await expect.poll(async () => isRunning(await pid()), { timeout: 10_000 }).toBe(false);
});
