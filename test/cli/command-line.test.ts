import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { installation } from '../../cli/installation.ts';
import { scriptedProgram } from '../support/programs.ts';
import { casesOf } from '../support/script.js';
import { scratchFolder, vklab } from '../support/vklab.ts';

const passing = () => scriptedProgram({ cases: casesOf('ADD', 8) });

/** Runs vklab as the `"$@"` of a shell script. */
function inShell(script: string, args: string[]) {
  const command = [process.execPath, installation.binary, ...args];
  return execa('bash', ['-o', 'pipefail', '-c', script, 'bash', ...command], { reject: false });
}

const complaintsIn = (stderr) => stderr.split('\n').filter((line) => !/^\[\w+\] |^$/.test(line));

test('--help lists the commands under those who use them', async () => {
  const { stdout } = await vklab(['--help']);
  const groups = String(stdout).split('\n\n');
  const headingOf = (name: string) => groups.find((text) => text.includes(`\n  ${name} `));
  expect(headingOf('runs')).toMatch(/^For a developer/);
  expect(headingOf('agent')).toMatch(/^For the owner/);
  expect(headingOf('backup')).toMatch(/^For the operator/);
});

test('a report still goes everywhere else when one of its files is on a full disk', async () => {
  const junit = join(await scratchFolder(), 'ops.xml');
  const { exitCode, stdout, stderr } = await vklab(
    ['ops', await passing(), '--json', '--log', '/dev/full', '--junit', junit],
    { env: { GITHUB_STEP_SUMMARY: '' } },
  );
  expect(complaintsIn(stderr)).toEqual([
    expect.stringMatching(/^vklab: Can't write \/dev\/full: ENOSPC/),
  ]);
  expect(JSON.parse(stdout)).toMatchObject({ verdict: 'pass' });
  expect(await readFile(junit, 'utf8')).toContain('</testsuites>');
  expect(exitCode).toBe(3);
});

test('with a full stdout the verdict goes to stderr, and the exit code is no regression', async () => {
  const { exitCode, stderr } = await inShell('"$@" >/dev/full', ['ops', await passing()]);
  expect(complaintsIn(stderr)).toEqual([
    expect.stringMatching(/^vklab: Can't write to stdout: ENOSPC.* The verdict was a pass\.$/),
  ]);
  expect(exitCode).toBe(3);
});

test('output that is cut short is noticed', async () => {
  const file = join(await scratchFolder(), 'schema.json');
  const { exitCode, stderr } = await inShell(`ulimit -f 1; "$@" >${file}`, ['config', 'schema']);
  expect(stderr).toMatch(/^vklab: Can't write to stdout: EFBIG.*$/);
  expect(exitCode).toBe(3);
});

test.each([
  ['a closed pipe is quiet', '"$@" | true', ['config', 'schema'], 0],
  ['a full stderr leaves the exit code alone', '"$@" 2>/dev/full', ['no-such-command'], 2],
  ['a full stdout and stderr are a fault', '"$@" &>/dev/full', ['--help'], 3],
])('%s', async (_, script, args, exitCode) => {
  expect(await inShell(script, args)).toMatchObject({ exitCode, stderr: '' });
});

test.each([
  ['throw new TypeError("bug")', /TypeError: bug\n\s+at /],
  ['Promise.reject(new TypeError("bug"))', /TypeError: bug\n\s+at /],
  ['fs.writeFileSync("/dev/full", "x")', /^vklab: ENOSPC: no space left on device, write$/],
])('an error that nothing catches is a fault of the lab: %s', async (code, said) => {
  const late = `import fs from "fs"; process.once("beforeExit", () => { ${code} })`;
  const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(late)}`;
  const { exitCode, stderr } = await vklab(['--version'], { env: { NODE_OPTIONS } });
  expect(stderr).toMatch(said);
  expect(exitCode).toBe(3);
});
