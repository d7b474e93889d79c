import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { GGML, startLab } from '../../orchestrator/test-lab.ts';
import { commit, git, writeFiles } from '../../support/git.ts';
import { utf16 } from '../../support/utf16.ts';
import { vklab } from '../../support/vklab.ts';
import { createCheckout } from './checkouts.ts';

const TRUSTED = { trust: 'trusted', baseTrust: 'trusted' };
const HEAD_ALONE = { trust: 'untrusted', baseTrust: 'trusted' };
const BOTH = { trust: 'untrusted', baseTrust: 'untrusted' };

/** A clone of a repository whose pull request 7 has two commits. */
async function cloneWithPull() {
  const { scratch, folder, resolve } = await createCheckout();
  await git(folder, 'switch', '--quiet', 'main');
  await commit(folder, GGML);
  await git(scratch, 'clone', '--quiet', '--no-local', folder, 'clone');
  await git(folder, 'switch', '--quiet', '--detach');
  await commit(folder, { 'one.c': '' });
  const proposed = await commit(folder, { 'two.c': '' });
  await git(folder, 'update-ref', 'refs/pull/7/head', proposed);
  await git(folder, 'switch', '--quiet', 'main');
  const clone = join(scratch, 'clone');
  const trustOf = async (options) => (await resolve(options, clone)).trust;
  return { scratch, folder, clone, proposed, trustOf };
}

test.each([
  ['only into FETCH_HEAD', ['pull/7/head'], 'FETCH_HEAD'],
  ['into a branch', ['--no-write-fetch-head', 'pull/7/head:theirs'], 'theirs'],
  [
    'by a pattern',
    ['--no-write-fetch-head', 'refs/pull/*/head:refs/remotes/origin/pr/*'],
    'origin/pr/7',
  ],
])('a pull request that was fetched %s is untrusted by any name', async (_, fetched, ref) => {
  const { clone, proposed, trustOf } = await cloneWithPull();
  await git(clone, 'fetch', '--quiet', 'origin', ...fetched);
  expect(await trustOf({ head: ref })).toEqual(HEAD_ALONE);
  expect(await trustOf({ base: `${proposed}~`, head: 'main' })).toEqual(BOTH);
  expect(await trustOf({ head: 'origin/topic' })).toEqual(TRUSTED);
  await commit(clone, { 'own.c': '' });
  expect(await trustOf({})).toEqual(TRUSTED);
  await git(clone, 'switch', '--quiet', '--detach', proposed);
  await commit(clone, { 'on-top.c': '' });
  await writeFiles(clone, { 'edit.c': '' });
  expect(await trustOf({})).toEqual(HEAD_ALONE);
  expect(await trustOf({ trusted: true })).toEqual(TRUSTED);
});

test("a fork's branch and another person's patch are untrusted, and a merged pull request is not", async () => {
  const { scratch, folder, clone, proposed, trustOf } = await cloneWithPull();
  await git(
    clone,
    'fetch',
    '--quiet',
    '--no-write-fetch-head',
    'origin',
    `${proposed}:refs/heads/fix`,
  );
  await git(clone, 'config', 'branch.fix.remote', 'https://example.invalid/fork.git');
  expect(await trustOf({ head: 'fix' })).toEqual(HEAD_ALONE);

  const patch = join(scratch, 'fix.patch');
  const mail = await git(clone, 'format-patch', '--stdout', '-1', 'fix');
  await git(clone, 'config', 'user.email', 'me@example.invalid');
  for (const saved of [mail, utf16(mail)]) {
    await writeFile(patch, saved);
    expect(await trustOf({ patch })).toEqual(HEAD_ALONE);
  }
  await git(clone, 'config', 'user.email', 'vklab@example.invalid');
  expect(await trustOf({ patch })).toEqual(TRUSTED);

  await git(folder, 'merge', '--quiet', proposed);
  await git(clone, 'fetch', '--quiet');
  expect(await trustOf({ head: 'fix' })).toEqual(TRUSTED);
});

/** Has git read a folder wherever it is given this URL. */
function serveAt(url: string, folder: string) {
  vi.stubEnv('GIT_CONFIG_COUNT', '1');
  vi.stubEnv('GIT_CONFIG_KEY_0', `url.${pathToFileURL(folder)}.insteadOf`);
  vi.stubEnv('GIT_CONFIG_VALUE_0', url);
  onTestFinished(() => void vi.unstubAllEnvs());
}

const FORK = 'https://example.invalid/stranger/ggml';

test.each([
  ['added as a remote', [['remote', 'add', '--fetch', 'stranger', FORK]], 'stranger/fix'],
  ['fetched by its URL', [['fetch', FORK, 'fix']], 'FETCH_HEAD'],
  ['fetched into a branch', [['fetch', FORK, 'fix:theirs'], ['fetch']], 'theirs'],
])('a fork that was %s is untrusted, even under its own tag', async (_, commands, head) => {
  const { scratch, folder, clone, trustOf } = await cloneWithPull();
  const fork = join(scratch, 'fork');
  await git(scratch, 'clone', '--quiet', folder, fork);
  await git(fork, 'switch', '--quiet', '--create', 'fix');
  await commit(fork, { 'theirs.c': '' });
  await git(fork, 'tag', 'b1');
  serveAt(FORK, fork);
  for (const command of commands) await git(clone, ...command);
  expect(await trustOf({ head })).toEqual(HEAD_ALONE);
  expect(await trustOf({ head: 'origin/topic' })).toEqual(TRUSTED);
});

test('what the user pushed to a fork stays trusted, and so does the remote that main follows', async () => {
  const { scratch, clone, trustOf } = await cloneWithPull();
  await git(clone, 'remote', 'rename', 'origin', 'github');
  await git(clone, 'fetch', '--quiet');
  expect(await trustOf({ base: 'main', head: 'github/topic' })).toEqual(TRUSTED);
  await git(clone, 'remote', 'rename', 'github', 'origin');
  await git(scratch, 'init', '--quiet', '--bare', 'mine');
  await git(clone, 'remote', 'add', 'mine', join(scratch, 'mine'));
  await commit(clone, { 'own.c': '' });
  await git(clone, 'push', '--quiet', 'mine', 'HEAD:fix');
  await git(clone, 'fetch', '--quiet', '--all');
  expect(await trustOf({})).toEqual(TRUSTED);
});

test.each([
  [FORK, BOTH],
  ['https://example.invalid/ggml-org/ggml', BOTH],
  ['http://localhost:80@example.invalid/ggml', BOTH],
  ['git@github.com:ggml-org/ggml.git', TRUSTED],
  ['http://127.0.0.1:1/ggml', TRUSTED],
])(
  "the URL %s is trusted only if it is the project's own, or on this machine",
  async (repo, trust) => {
    const { folder, resolve } = await createCheckout();
    serveAt(repo, folder);
    expect((await resolve({ repo })).trust).toEqual(trust);
    expect((await resolve({ repo, trusted: true })).trust).toEqual(TRUSTED);
  },
);

test('a pull request runs untrusted unless --trusted is given, and is no night and no bisection', async () => {
  const { scratch, clone } = await cloneWithPull();
  const lab = await startLab({ env: { VKLAB_DEVICE_WAIT_SECONDS: '1' } });
  const { url, adminToken } = lab.server;
  const env = { VKLAB_URL: url, VKLAB_TOKEN: adminToken, VKLAB_DATA_DIR: join(scratch, 'data') };
  const command = (...args) => vklab(args, { cwd: clone, env });
  const [usual, trusted] = await Promise.all([
    command('run', '--pr', '7', '--json'),
    command('run', '--pr', '7', '--json', '--trusted'),
  ]);
  expect(JSON.parse(usual.stdout)).toMatchObject(HEAD_ALONE);
  expect(usual.stderr).toContain('--trusted');
  expect(JSON.parse(trusted.stdout)).toMatchObject(TRUSTED);

  await git(clone, 'pull', '--quiet', 'origin', 'pull/7/head');
  const refusal = { exitCode: 2, stderr: expect.stringMatching(/no sandbox.*--trusted/) };
  expect(await command('bisect', '--good', 'origin/main')).toMatchObject(refusal);
  expect(await command('run', '--nightly')).toMatchObject(refusal);
  expect(await lab.sql('SELECT FROM "Run"')).toHaveLength(2);
});
