import { chmod, copyFile, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { scriptedProgram, shellProgram } from '../../support/programs.ts';
import { casesOf } from '../../support/script.js';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const suite = (deeds = {}) => ({
  cases: casesOf('ADD', 8, (n) => (deeds[n] ? { does: deeds[n] } : {})),
});

async function json(args: string[], exitCode: number) {
  const { stdout, stderr, exitCode: actual } = await vklab([...args, '--json']);
  expect(actual, `${stderr}${stdout}`).toBe(exitCode);
  return JSON.parse(String(stdout));
}

async function refusal(args: string[]) {
  const { stdout, stderr, exitCode } = await vklab(args);
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
  expect(stderr).not.toMatch(/^\s+at /m);
  return stderr;
}

describe('vklab ops', () => {
  it('gives every case an outcome through real crashes, CRLF and timestamps', async () => {
    const script = {
      ...suite({ 0: 'crash', 3: 'sentinel', 7: 'unsupported' }),
      prefix: '12:00:01.5 ',
      lineEnd: '\r\n',
    };
    const report = await json(['ops', await scriptedProgram(script), '-j', '2'], 1);
    expect(report.verdict).toBe('failure');
    expect(report.cases.map(({ outcome, kind }) => kind ?? outcome).join()).toBe(
      'crash,passed,passed,memory-corruption,passed,passed,passed,unsupported',
    );
    expect(report.environments.head).toMatchObject({
      'gpu.name': 'Scripted GPU',
      'host.os': 'linux',
    });
  });

  it('takes another backend by name, a selection in any letter case, and a build folder', async () => {
    const program = await scriptedProgram({ ...suite({ 0: 'fail' }), backend: 'SYCL0' });
    const report = await json(
      ['ops', dirname(program), '--device', 'SYCL0', '-o', ' add ', '-p', 'n=[12]'],
      0,
    );
    expect(report.cases.map(({ name }) => name)).toEqual([
      'ADD(type=f32,n=1)',
      'ADD(type=f32,n=2)',
    ]);
  });

  it('is unjudged with no device, or none of that name', async () => {
    const report = await json(['ops', await scriptedProgram({ ...suite(), noDevice: true })], 3);
    expect(report.reason).toContain('found no GPU');
    const misnamed = await json(['ops', await scriptedProgram(suite()), '--device', 'Vulkan7'], 3);
    expect(misnamed.reason).toContain("no device named 'Vulkan7'");
  });

  it('names what is wrong with its input', async () => {
    const program = await scriptedProgram(suite());
    const locked = await shellProgram('');
    await chmod(locked, 0o644);
    expect(await refusal(['ops', '/no/such/file'])).toContain('does not exist');
    expect(await refusal(['ops', locked])).toContain('is not executable');
    expect(await refusal(['ops', await scratchFolder()])).toContain('no test-backend-ops');
    expect(await refusal(['ops', await shellProgram('echo hello')])).toMatch(
      /does not answer.*hello/s,
    );
    expect(await refusal(['ops', program, '-o', 'ADD,NOPE'])).toContain('matches -o NOPE');
    expect(await refusal(['ops', program, '-p', '('])).toContain('not a regular expression');
    expect(await refusal(['ops', program, '--env', 'A'])).toContain('NAME=VALUE');
    expect(await refusal(['ops', program, '--junit', `${program}/x.xml`])).toContain("Can't write");
  });

  it('leaves no empty JUnit file when it has no result', async () => {
    const folder = await scratchFolder();
    const program = await scriptedProgram(suite());
    await refusal(['ops', program, '-o', 'NOPE', '--junit', join(folder, 'ops.xml')]);
    expect(await readdir(folder)).toEqual([]);
  });

  it('does not take endless noise for progress', async () => {
    const endless = await shellProgram('exec yes');
    expect(await refusal(['ops', endless, '--hang-timeout', '0.5'])).toContain('does not answer');
  });
});

describe('vklab compare', () => {
  it('writes JUnit and a step summary, with a command that reproduces', async () => {
    const folder = await scratchFolder();
    const [junit, summary] = [join(folder, 'out', 'ops.xml'), join(folder, 'summary.md')];
    await writeFile(summary, 'An earlier step.\n');
    const base = await scriptedProgram(suite({ 1: 'fail', 2: 'fail' }));
    const head = await scriptedProgram(suite({ 1: 'fail', 5: 'fail' }));
    const { stdout, exitCode } = await vklab(['compare', base, head, '--junit', junit, '--json'], {
      env: { GITHUB_STEP_SUMMARY: summary },
    });
    const { changes, explanations } = JSON.parse(String(stdout));
    expect(exitCode).toBe(1);
    expect(changes.map(({ change }) => change)).toEqual(['regressed', 'pre-existing', 'fixed']);

    const xml = await readFile(junit, 'utf8');
    expect(xml).toContain(
      '<testsuites name="vklab" tests="8" failures="1" errors="0" skipped="1">',
    );
    expect(xml).toMatch(
      /name="ADD\(type=f32,n=5\)">\s*<failure type="wrong-result".*ERR = 0.250000000 &gt;/s,
    );
    expect(await readFile(summary, 'utf8')).toMatch(/^An earlier step.\n## \*\*Regression\*\*/);
    const pasted = await execa('sh', ['-c', explanations[0].command], { reject: false });
    expect(pasted).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('ERR') });
  });

  it('compares two settings of one build', async () => {
    const program = await scriptedProgram({
      cases: casesOf('ADD', 2, (n) => (n ? { does: 'fail', curedBy: 'CURE' } : {})),
    });
    const report = await json(['compare', program, program, '--base-env', 'CURE=1'], 1);
    expect(report.changes).toMatchObject([{ name: 'ADD(type=f32,n=1)', change: 'regressed' }]);
  });

  it("refuses a copied binary that still loads the other side's library", async () => {
    const cwd = await scratchFolder();
    await writeFile(join(cwd, 'lib.c'), 'int answer(void) { return 0; }');
    await writeFile(join(cwd, 'main.c'), 'int answer(void); int main(void) { return answer(); }');
    await execa('cc', ['-shared', '-fPIC', 'lib.c', '-o', 'libggml-vulkan.so'], { cwd });
    await execa(
      'cc',
      ['main.c', '-L.', '-lggml-vulkan', `-Wl,-rpath,${cwd}`, '-o', 'test-backend-ops'],
      { cwd },
    );
    await mkdir(join(cwd, 'copy'));
    await copyFile(join(cwd, 'test-backend-ops'), join(cwd, 'copy', 'test-backend-ops'));
    expect(await refusal(['compare', join(cwd, 'copy'), cwd])).toMatch(
      /would both load .*libggml-vulkan\.so/,
    );
  });
});
