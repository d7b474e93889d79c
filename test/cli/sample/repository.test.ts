import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { plainGit } from '../../../cli/sample/git.ts';
import { prepareSample } from '../../../cli/sample/repository.ts';
import { editHarmlessly, plantError, SHADER } from '../../../cli/sample/shader-edits.ts';
import { scratchFolder } from '../../support/vklab.ts';

const SCALE = 'void main() {\n  data_d[i] = D_TYPE(data_a[i] * p.factor);\n}\n';

async function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text, { mode: 0o755 });
  }
}

/** A user with these files in their home, whose upstream is a local repository. */
async function userWith({ upstreamFiles = { [SHADER]: SCALE }, homeFiles = {} } = {}) {
  const [upstream, home] = [await scratchFolder(), await scratchFolder()];
  await writeFiles(upstream, { '.gitignore': '*.bat\n', 'run.bat': 'echo\n', ...upstreamFiles });
  await writeFiles(home, homeFiles);
  const git = plainGit(upstream, process.env);
  await git('init');
  await git('add', '--all', '--force');
  await git('commit', '--message', 'Release');
  await git('tag', 'v9');
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    VKLAB_SAMPLE_URL: `file://${upstream}`,
    VKLAB_SAMPLE_TAG: 'v9',
  };
  const dataFolder = await scratchFolder();
  const prepare = (variables = {}) =>
    prepareSample(dataFolder, { env: { ...env, ...variables }, say: () => {} });
  return { upstream, dataFolder, prepare };
}

function commitsOf({ repo, base, planted, harmless }) {
  return plainGit(repo, process.env)('rev-parse', base, planted, harmless);
}

describe('the sample', () => {
  it('is a clean checkout of base, with two commits that each edit only the shader', async () => {
    const { repo, base, planted, harmless } = await (await userWith()).prepare();
    const git = plainGit(repo, process.env);
    for (const head of [planted, harmless]) {
      expect(await git('rev-parse', `${head}^`)).toBe(await git('rev-parse', base));
      expect(await git('diff', '--name-only', base, head)).toBe(SHADER);
    }
    expect(await git('ls-files')).toContain('run.bat');
    expect(await git('status', '--porcelain')).toBe('');
    expect(await readFile(join(repo, SHADER), 'utf8')).toBe(SCALE);
  });

  it("has the same commits whatever the user's git settings", async () => {
    const homeFiles = {
      '.gitconfig': '[commit]\ngpgsign=true\n[core]\nautocrlf=true\nhooksPath=~/hooks\n',
      'hooks/pre-commit': '#!/bin/sh\nexit 1\n',
      'hooks/post-checkout': '#!/bin/sh\ntouch litter\n',
    };
    const particular = await (await userWith({ homeFiles })).prepare({ GIT_DIR: '/nowhere' });
    const plain = await (await userWith()).prepare();
    expect(await commitsOf(particular)).toBe(await commitsOf(plain));
  });

  it('is made once, even by two callers at a time', async () => {
    const { prepare, upstream, dataFolder } = await userWith();
    const [first] = await Promise.all([prepare(), prepare()]);
    await rm(upstream, { recursive: true });
    expect(await prepare()).toEqual(first);
    expect(await readdir(dataFolder)).toEqual(['sample']);
  });

  it.each([
    [{ [SHADER]: 'void main() {}' }, {}, 'has no store to data_d'],
    [{}, {}, `ggml v9 has no ${SHADER}`],
    [{}, { VKLAB_SAMPLE_TAG: 'v0' }, 'Could not clone ggml v0'],
  ])('leaves nothing when it cannot be made (%#)', async (upstreamFiles, variables, message) => {
    const { prepare, dataFolder } = await userWith({ upstreamFiles });
    await expect(prepare(variables)).rejects.toThrow(message);
    expect(await readdir(dataFolder)).toEqual([]);
  });
});

describe('the edits', () => {
  it('wrap every store, however it is laid out', () => {
    const shader = 'data_d [at[i] + 1]=\n  f(data_a[i]);\nif (x) data_d[j] = y;';
    expect(plantError(shader)).toBe(
      'data_d[at[i] + 1] = D_TYPE(FLOAT_TYPE(f(data_a[i])) * 0.5);\n' +
        'if (x) data_d[j] = D_TYPE(FLOAT_TYPE(y) * 0.5);',
    );
    expect(editHarmlessly(shader)).toContain('data_d[min(uint(at[i] + 1), 0xFFFFFFFEu)] = f(');
  });

  it('take no comparison for a store', () => {
    expect(() => plantError('bool same = data_d[i] == x;')).toThrow('has no store');
  });
});
