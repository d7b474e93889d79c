import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { utf16 } from '../../support/utf16.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const HANG = 'test/fixtures/logs/incident-i915-fence-timeout-sentinel.log';

it('explains a failure and exits with 1', async () => {
  const { exitCode, stdout } = await vklab(['diagnose', HANG]);
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^gpu-hang: .+\nAlso: memory-corruption, wrong-result\nDevice: Intel/);
  expect(stdout).toMatch(/Fence expiration.+Failed cases \(1\).+What to try/s);
});

it('exits with 0 for a healthy log', async () => {
  const log = 'test/fixtures/logs/ok-pinned-memory-fallback.log';
  const { exitCode, stdout } = await vklab(['diagnose', log, '--json']);
  expect([exitCode, JSON.parse(stdout).kind]).toEqual([0, 'none']);
});

it('reads standard input like a file, through a BOM, bare CRs and stray bytes', async () => {
  const text = await readFile(HANG, 'utf8');
  const input = `\uFEFF${text.replaceAll('\n', '\r')}\0\0\0`;
  const [piped, named] = await Promise.all([
    vklab(['diagnose', '-', '--json'], { input }),
    vklab(['diagnose', HANG, '--json']),
  ]);
  expect(JSON.parse(piped.stdout)).toEqual(JSON.parse(named.stdout));
});

it('reads what PowerShell saves: UTF-16, with long lines wrapped', async () => {
  const start =
    'ollama.exe : Error: 500 Internal Server Error: startup failed: failed to allocate ';
  const input = utf16(`${start}\r\nVulkan0 buffer of size 9\r\nAt line:1 char:1\r\n`);
  const { stdout } = await vklab(['diagnose', '-', '--json'], { input });
  expect(JSON.parse(stdout)).toMatchObject({
    kind: 'out-of-memory',
    lines: [`${start}Vulkan0 buffer of size 9`],
  });
});

it.each([
  ['after', `ErrorDeviceLost\n${'\0'.repeat(300)}`],
  ['within', `loading\n${'\0'.repeat(20_000)}ErrorDeviceLost\n`],
])('reads through the NULs that a freeze leaves %s a log', async (_, input) => {
  const { stdout } = await vklab(['diagnose', '-', '--json'], { input });
  expect(JSON.parse(stdout)).toMatchObject({ kind: 'device-lost', lines: ['ErrorDeviceLost'] });
});

it('reads a log and a line that are each larger than its heap', async () => {
  function* log() {
    // Every piece holds a name that is kept, and must not be kept with it.
    for (let n = 0; n < 800; n += 1)
      yield `  SOFT_MAX(type=f32,n=${n}): FAIL\n${'x'.repeat(6e4)}\n`;
    for (let n = 0; n < 800; n += 1) yield 'y'.repeat(6e4);
  }
  const env = { NODE_OPTIONS: '--max-old-space-size=32' };
  const { stdout } = await vklab(['diagnose', '-', '--json'], { stdin: log(), env });
  expect(JSON.parse(stdout).failedCases).toHaveLength(800);
});

it.each([
  ['an empty file', '', 'is empty'],
  ['a blank file', '\uFEFF \r\n', 'is empty'],
  ['an archive', gzipSync(Array.from({ length: 900 }, (_, n) => n ** 3).join()), 'not UTF-8 text'],
  ['UTF-16 with no mark', Buffer.from('Aborted\n', 'utf16le'), 'save it as UTF-8'],
  ['UTF-16 before NULs', Buffer.from(`Aborted\n${'\0'.repeat(300)}`, 'utf16le'), 'not UTF-8 text'],
  ['only NULs', Buffer.alloc(300), 'not UTF-8 text'],
  ['padded fields', `run.log${'\0'.repeat(93)}0000644\0ustar \0Aborted\n`, 'not UTF-8 text'],
])('refuses %s', async (_, content, message) => {
  const file = join(await scratchFolder(), 'run.log');
  await writeFile(file, content);
  const result = await vklab(['diagnose', file, '--json']);
  expect(result).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

it.each([
  ['no-such.log', "vklab: can't read no-such.log: there is no such file"],
  ['test', "vklab: can't read test: it is a folder"],
])('refuses the path %s', async (path, stderr) => {
  expect(await vklab(['diagnose', path])).toMatchObject({ exitCode: 2, stderr });
});
