import { mkdir, mkdtemp, readFile, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll } from 'vitest';
import { buildCommandLine } from '../../../scripts/build-command-line.js';

export const TOY = resolve('test/support/toy-suite.ts');

/** A package like this one, whose registry lists the toy suite too. Nothing else knows of it. */
export async function packageWithToySuite(suite = 'censusSuite') {
  const root = await mkdtemp(join(tmpdir(), 'vklab-toy-'));
  afterAll(() => rm(root, { recursive: true }));
  await mkdir(join(root, 'dist'));
  for (const path of ['package.json', 'node_modules', 'native', 'prisma', 'dist/dashboard']) {
    await symlink(resolve(path), join(root, path));
  }
  const register = async ({ path }) => {
    const registry = (await readFile(path, 'utf8')).replace('] as const;', `, ${suite}];`);
    return { loader: 'ts', contents: `import { censusSuite } from '${TOY}';\n${registry}` };
  };
  const setup = (build) => build.onLoad({ filter: /suites\/registry\.ts$/ }, register);
  await buildCommandLine(join(root, 'dist'), [{ name: 'toy-suite', setup }]);
  return join(root, 'dist/vklab.js');
}
