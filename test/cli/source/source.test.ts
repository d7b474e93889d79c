import { mkdir, rm, truncate, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../../core/errors.ts';
import { commit, fingerprint, git, writeFiles } from '../../support/git.ts';
import { createCheckout, filesOfHead } from './checkouts.ts';

describe('in a checkout', () => {
  test('the working tree is judged against where it left main, and stays untouched', async () => {
    const { folder, fork, resolve } = await createCheckout();
    await writeFiles(folder, { 'staged.c': 'staged\n' });
    await git(folder, 'add', 'staged.c');
    await git(folder, 'config', 'core.splitIndex', 'true');
    await writeFiles(folder, { 'src/a.c': 'edit\n', 'src/nëw -.c': 'new\n', 'build/a.o': '' });
    await rm(join(folder, 'docs'), { recursive: true });
    await utimes(join(folder, 'src/b.c'), 1, 1);
    const before = await fingerprint(folder);

    const source = await resolve({}, join(folder, 'src'));

    expect(await fingerprint(folder)).toEqual(before);
    expect(source.repository).toBe('my-project');
    expect(source.base).toMatchObject({ commit: fork, label: 'merge base with main' });
    expect(source.head).toMatchObject({ commit: null, label: 'working tree' });
    expect(await filesOfHead(source)).toEqual({
      '.gitignore': 'build/\n',
      'src/a.c': 'edit\n',
      'src/b.c': 'topic\n',
      'src/nëw -.c': 'new\n',
      'staged.c': 'staged\n',
    });
  });

  test('a clean working tree is its commit, whatever data folder or clone lies in it', async () => {
    const { folder, topic, resolve } = await createCheckout();
    await writeFiles(folder, { 'lab/token': 'secret' });
    await git(folder, 'init', '--quiet', 'nested');
    expect((await resolve({}, folder, join(folder, 'lab'))).head.commit).toBe(topic);
  });

  test('named refs are taken as they are, without uncommitted edits', async () => {
    const { scratch, folder, main, topic, resolve } = await createCheckout();
    await git(folder, 'tag', '--annotate', '--message', 'v1', 'v1', main);
    await writeFiles(folder, { 'src/a.c': 'edit\n' });
    const source = await resolve({ repo: 'my project', base: 'v1', head: 'topic' }, scratch);
    expect([source.base.commit, source.head.commit]).toEqual([main, topic]);
    expect(source.head.tree).toBe(await git(folder, 'rev-parse', 'topic^{tree}'));
  });

  test("origin's default branch and name come before the local ones", async () => {
    const { scratch, folder, topic, resolve } = await createCheckout();
    const clone = join(scratch, 'clone');
    await git(scratch, 'clone', '--quiet', folder, clone);
    await git(clone, 'branch', 'main', 'origin/main');
    await git(clone, 'remote', 'set-url', 'origin', 'git@example.invalid:ggml-org/llama.cpp.git');
    await commit(clone, { 'mine.c': '' });
    const source = await resolve({}, clone);
    expect(source.repository).toBe('ggml-org/llama.cpp');
    expect(source.base).toMatchObject({ commit: topic, label: 'origin/topic' });
  });

  test('a linked worktree has its own edits', async () => {
    const { scratch, folder, main, resolve } = await createCheckout();
    await git(folder, 'worktree', 'add', '--quiet', '../linked', 'main');
    await writeFiles(join(scratch, 'linked'), { 'later.c': 'edit\n' });
    const before = await fingerprint(scratch);
    const source = await resolve({ repo: '../linked' });
    expect(source.base.commit).toBe(main);
    expect(await filesOfHead(source)).toMatchObject({ 'later.c': 'edit\n', 'src/b.c': 'b\n' });
    expect(await fingerprint(scratch)).toEqual(before);
  });

  test.each(['--sparse-index', '--no-sparse-index'])('a sparse one is whole: %s', async (flag) => {
    const { folder, resolve } = await createCheckout();
    await git(folder, 'sparse-checkout', 'set', '--cone', flag, 'src');
    await writeFiles(folder, { 'src/a.c': 'edit\n', 'src/new.c': 'new\n' });
    expect(await filesOfHead(await resolve())).toMatchObject({
      'docs/guide.md': 'guide\n',
      'src/a.c': 'edit\n',
      'src/new.c': 'new\n',
    });
  });

  test('a shallow clone serves as far as it reaches, and says so beyond', async () => {
    const { scratch, folder, topic, resolve } = await createCheckout();
    const url = pathToFileURL(folder).href;
    await git(scratch, 'clone', '--quiet', '--depth=1', '--no-single-branch', url, 'shallow');
    const repo = join(scratch, 'shallow');
    expect((await resolve({ repo })).base.commit).toBe(topic);
    await expect(resolve({ repo, base: 'HEAD~1' })).rejects.toThrow(/HEAD~1.*--unshallow/);
    await expect(resolve({ repo, head: 'origin/main' })).rejects.toThrow(/no history.*--unshallow/);
  });
});

describe('from a remote', () => {
  test('a URL is cloned once and then kept up to date', async () => {
    const { folder, fork, topic, resolve } = await createCheckout();
    await git(folder, 'switch', '--quiet', 'main');
    const repo = pathToFileURL(folder).href;
    const first = await resolve({ repo, head: 'topic' });
    expect([first.base.commit, first.head.commit]).toEqual([fork, topic]);

    const newer = await commit(folder, { 'newer.c': '' });
    const second = await resolve({ repo, base: 'HEAD~1' });
    expect(second.head.commit).toBe(newer);
    expect(second.scratch.git.folder).toBe(first.scratch.git.folder);
  });

  test("a pull request comes from the URL or the checkout's origin, and leaves no trace", async () => {
    const { scratch, folder, main, resolve } = await createCheckout();
    await git(folder, 'switch', '--quiet', 'main');
    await git(scratch, 'clone', '--quiet', '--no-local', folder, 'clone');
    await git(folder, 'switch', '--quiet', '--detach');
    const proposed = await commit(folder, { 'proposed.c': 'proposed\n' });
    await git(folder, 'update-ref', 'refs/pull/7/head', proposed);
    await git(folder, 'switch', '--quiet', 'main');
    await commit(folder, { 'newer.c': '' });
    const before = await fingerprint(join(scratch, 'clone'));

    for (const repo of [join(scratch, 'clone'), pathToFileURL(folder).href]) {
      const source = await resolve({ repo, pr: 7 });
      expect([source.base.commit, source.head.commit]).toEqual([main, proposed]);
      expect(await filesOfHead(source)).toMatchObject({ 'proposed.c': 'proposed\n' });
      await expect(resolve({ repo, pr: 8 })).rejects.toThrow('Unknown pull request 8');
    }
    expect(await fingerprint(join(scratch, 'clone'))).toEqual(before);
  });
});

test('an unknown ref is answered with the one that was likely meant', async () => {
  const { folder, main, resolve } = await createCheckout();
  for (const ref of ['origin/fix/rope', 'fork/fix/rope', 'origin/release']) {
    await git(folder, 'update-ref', `refs/remotes/${ref}`, main);
  }
  const endings = {
    'fix/rope': 'Did you mean "fork/fix/rope" or "origin/fix/rope"?',
    'release~1': 'Did you mean "origin/release~1"?',
    'origin/topic': 'Did you mean "topic"?',
    master: 'Did you mean "main"?',
    topci: 'Did you mean "topic"?',
    '#123': 'takes --pr 123.',
    'topic~99': 'no such branch, tag or commit.',
    unheard: 'no such branch, tag or commit.',
  };
  for (const [head, ending] of Object.entries(endings)) {
    const { message } = await resolve({ head }).catch((refusal) => refusal);
    expect(message.slice(-ending.length)).toBe(ending);
  }
});

test('bad input is refused with its cause', async () => {
  const { scratch, folder, resolve } = await createCheckout();
  await git(scratch, 'init', '--quiet', 'empty');
  await mkdir(join(folder, 'unpacked'));
  const refusals = [
    [{ base: 'nope' }, 'Unknown ref "nope"'],
    [{ head: '' }, 'Unknown ref ""'],
    [{ head: '--all' }, 'Unknown ref "--all"'],
    [{ head: '^main' }, 'Unknown ref "^main"'],
    [{ head: 'main..topic' }, 'Unknown ref "main..topic"'],
    [{ head: 'main:src' }, 'Unknown ref "main:src"'],
    [{ head: 'a'.repeat(40) }, 'Unknown ref "aaaa'],
    [{ repo: scratch }, `${scratch} is not a git repository`],
    [{ repo: 'unpacked' }, 'unpacked is not a git repository'],
    [{ repo: 'src/a.c' }, 'Not a directory'],
    [{ repo: '--help' }, '--help is not a git repository: there is no such folder'],
    [{ repo: '--bare:x' }, "Cannot fetch --bare:x: strange hostname '--bare'"],
    [{ repo: pathToFileURL(join(scratch, 'gone')).href }, 'Cannot fetch file://'],
    [{ repo: '../empty' }, 'has no commits yet'],
    [{ pr: 1 }, 'has no remote "origin"'],
  ] as const;
  for (const [options, message] of refusals) {
    const error = await resolve(options).catch((refusal) => refusal);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(message);
  }

  await writeFiles(folder, { 'model.gguf': '' });
  await truncate(join(folder, 'model.gguf'), 2 ** 31);
  await expect(resolve()).rejects.toThrow('the largest is model.gguf');
  await git(folder, 'branch', '--move', 'main', 'trunk');
  await expect(resolve()).rejects.toThrow('Name the base with --base');
});
