import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { labFromEnvironment } from '../../../cli/client/environment.ts';
import { fingerprint } from '../../support/git.ts';
import { EDITS, MINI_CASES, miniGgmlGate } from '../../support/mini-ggml.ts';
import { scratchFolder } from '../../support/vklab.ts';
import {
  createTestLab,
  expectPlantedBug,
  expectRefusal,
  PATIENCE,
  processesOf,
  reportOf,
  urlOf,
} from './test-lab.ts';

const { folder, repo, launch, start } = await createTestLab();
const data = join(folder, 'lab');
const up = launch('lab', ['up', '--port', '0']);
const run = (...args: string[]) => start('lab', ['run', ...args]);
let url: string;

beforeAll(async () => {
  url = await urlOf(up);
});

describe('a verdict', () => {
  test('is a regression for uncommitted edits that break SCALE, and they stay as they are', async () => {
    await repo.edit(EDITS.breakScale);
    onTestFinished(async () => void (await repo.git('checkout', '--', '.')));
    const before = await fingerprint(repo.folder);

    const report = await reportOf(run('--json'), 1);

    expectPlantedBug(report);
    expect(report.head).toMatchObject({ label: 'working tree', commit: null });
    expect(await fingerprint(repo.folder)).toEqual(before);
  });

  test('is explained on the terminal and in Markdown', async () => {
    const text = await run('--head', 'planted').ending;
    expect(text.stdout).toMatch(/regression/i);
    expect(text.stdout).toContain('SCALE');
    expect(text.stdout).toMatch(/llvmpipe.*software/s);
    const markdown = await run('--head', 'planted', '--markdown').ending;
    expect(markdown.stdout).toMatch(/^#.*SCALE/s);
    expect([text.exitCode, markdown.exitCode]).toEqual([1, 1]);
  });

  test('is a pass for a harmless edit, with its cases counted, and with no traces under any scope', async () => {
    await repo.branch('harmless', EDITS.harmless);
    const whole = await reportOf(run('--head', 'harmless', '--json'), 0);
    expect(whole.jobs[0].result).toMatchObject({
      verdict: 'pass',
      counts: { passed: MINI_CASES.passed, unsupported: MINI_CASES.unsupported, failed: 0 },
      device: { name: expect.stringContaining('llvmpipe'), software: true },
    });

    const affected = await reportOf(run('--head', 'harmless', '--scope', 'affected', '--json'), 0);
    expect(affected.jobs[0].result).toMatchObject({
      counts: { passed: MINI_CASES.passed },
      leftOut: [],
      withoutHarness: expect.stringContaining('ggml'),
    });
  });

  test("is a regression with the compiler's error when head does not build, but not for base", async () => {
    await repo.branch('broken', EDITS.compileError);
    const head = await run('--head', 'broken').ending;
    expect(head.stdout).toMatch(/error.*undeclared_name/);
    expect(head.exitCode).toBe(1);

    const base = await reportOf(run('--base', 'broken', '--head', 'main', '--json'), 3);
    expect(base.verdict).toBe('unjudged');
    expect(base.jobs[0].result?.reason).toMatch(/base/i);
  });

  test('is unjudged when the program finds no Vulkan device and exits 0', async () => {
    const hidden = ['--env', 'GGML_DISABLE_VULKAN=1'];
    const report = await reportOf(run('--head', 'planted', ...hidden, '--json'), 3);
    expect(report.verdict).toBe('unjudged');
    expect(report.jobs[0].result).toMatchObject({ counts: { passed: 0 }, changes: [] });
  });
});

test('Ctrl-C cancels the run, and stops its test program', async () => {
  const gate = miniGgmlGate(await scratchFolder());
  const following = run('--head', 'planted', '--env', `MINI_GGML_GATE=${gate.env.MINI_GGML_GATE}`);
  const [, id] = await following.says(/Run (\S+):/);
  const [held] = await gate.reached();

  const { exitCode, stderr } = await following.stop('SIGINT');

  expect(stderr).toContain('The run was cancelled.');
  expect(exitCode).toBe(3);
  const lab = await labFromEnvironment({ VKLAB_DATA_DIR: data });
  expect(await lab?.call('GET /api/runs/:id', { id })).toMatchObject({
    state: 'cancelled',
    verdict: null,
  });
  await expect
    .poll(() => processesOf(data), PATIENCE)
    .not.toContainEqual(expect.objectContaining({ pid: held }));
});

test('a token serves from another machine until it is revoked', async () => {
  const { stdout: token } = await start('lab', ['token', 'create', 'ci']).ending;
  const elsewhere = (...args: string[]) =>
    start('elsewhere', args, { VKLAB_URL: ` ${url}/ `, VKLAB_TOKEN: `${token}\r\n` });
  expectPlantedBug(await reportOf(elsewhere('run', '--head', 'planted', '--json'), 1));
  await expectRefusal(elsewhere('token', 'create', 'more'), 'VKLAB_TOKEN');

  const { stdout: listing } = await start('lab', ['token', 'list']).ending;
  expect(listing).toMatch(/ci +│ submit/);
  expect(listing).not.toContain(token);
  await start('lab', ['token', 'revoke', 'ci']).ending;
  await expectRefusal(elsewhere('run', '--head', 'planted'), 'Check VKLAB_TOKEN');
  await expectRefusal(start('lab', ['token', 'revoke', 'ci']), 'No token or agent is called "ci"');
});

describe('bad input gets one message', () => {
  async function expectSameSides({ ending }) {
    const stderr = expect.stringMatching(
      /^vklab: There is no change to judge: head .* base \(main\)/,
    );
    expect(await ending).toMatchObject({ exitCode: 2, stdout: '', stderr });
  }

  test.each(['run', 'start'])(
    '%s: an unknown ref, a folder that is no repository, two equal sides',
    async (name) => {
      await expectRefusal(start('unused', [name, '--head', 'nope']), 'Unknown ref "nope"');
      await expectRefusal(start('unused', [name, '--repo', folder]), 'is not a git repository');
      await expectSameSides(start('unused', [name, '--repo', '.']));
      await expectSameSides(start('unused', [name, '--head', 'main', '--env', 'A=1']));
      await expect(fingerprint(join(folder, 'unused'))).rejects.toThrow('ENOENT');
    },
  );

  test('a wrong key in vklab.yml, an unknown target', async () => {
    await repo.branch('misspelt', { 'vklab.yml': 'ops:\n  scoop: all\n' });
    await expectRefusal(run('--base', 'misspelt'), /vklab\.yml\D*2.*scoop/);
    await expectRefusal(run('--head', 'planted', '--target', 'nope'), 'no target "nope"');
  });

  test.each(['serve', 'up'])('%s: a taken port', async (name) => {
    const { port } = new URL(url);
    await expectRefusal(start('second', [name, '--port', port]), `Port ${port} on 127.0.0.1`);
  });

  test.each(['serve', 'up', 'start'])('%s: a second lab on the data folder', async (name) => {
    await expectRefusal(
      start('lab', [name, '--port', '0']),
      `Another lab is already using ${data}`,
    );
  });

  test('a wrong or missing token, a URL that is none', async () => {
    const remote = (env: Record<string, string>) =>
      start('elsewhere', ['run', '--head', 'planted'], env);
    await expectRefusal(remote({ VKLAB_URL: url, VKLAB_TOKEN: 'wrong' }), 'Check VKLAB_TOKEN');
    await expectRefusal(remote({ VKLAB_URL: url }), 'Set VKLAB_TOKEN');
    await expectRefusal(remote({ VKLAB_URL: 'lab:7420' }), 'VKLAB_URL');
  });
});

test('the lab stops cleanly, and has shown and logged no token', async () => {
  const { exitCode, stdout, stderr } = await up.stop('SIGINT');
  expect(exitCode).toBe(0);
  expect(await processesOf(data)).toEqual([]);

  const read = (name: string) => readFile(join(data, name), 'utf8');
  const said = stdout + stderr + (await read('orchestrator.log')) + (await read('agent.log'));
  expect(said).toContain('A run was submitted');
  for (const kind of ['admin', 'join']) {
    expect(said).not.toContain((await read(`tokens/${kind}`)).trim());
  }

  const orphan = await start('elsewhere', ['run', '--head', 'planted'], {
    VKLAB_URL: url,
    VKLAB_TOKEN: 'any',
  }).ending;
  expect(orphan).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('Cannot reach') });
});
