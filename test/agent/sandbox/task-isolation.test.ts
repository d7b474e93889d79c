import { existsSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { buildSides } from '../../../agent/bundles/build/builder.ts';
import { warmTrees } from '../../../agent/bundles/bundle.ts';
import { readCacheLimits } from '../../../agent/cache/retention.ts';
import { DEFAULT_LIMITS } from '../../../agent/sandbox/limits.ts';
import { withIsolation } from '../../../agent/sandbox/task-isolation.ts';
import { commit, fingerprint, git, writeFiles } from '../../support/git.ts';
import { packOf } from '../../support/pack.ts';
import { machineWith, runScript } from '../../support/sandbox.ts';
import { scratchFolder } from '../../support/vklab.ts';

/** Needs no compiler. `step.sh` has the last word in the build folder. */
const PROJECT = {
  'CMakeLists.txt': `
    cmake_minimum_required(VERSION 3.20)
    project(tiny NONE)
    add_custom_command(OUTPUT object DEPENDS unchanged COMMAND touch object COMMENT Compiling)
    add_custom_target(program DEPENDS object
      COMMAND mkdir -p bin COMMAND touch bin/program COMMAND sh \${CMAKE_SOURCE_DIR}/step.sh)`,
  unchanged: '',
  'step.sh': '',
};

/** A machine with a folder, `outside`, that untrusted code must neither read nor change. */
async function createMachine() {
  const folder = await scratchFolder();
  const [repo, outside, data] = ['repo', 'outside', 'data'].map((name) => join(folder, name));
  await writeFiles(outside, { program: '', 'a.comp': '', cache: 'GGML_SECRET:STRING=secret\n' });
  const tool = `#!/bin/sh\ntouch ${outside}/ran\necho secret\n`;
  await writeFile(join(outside, 'tool'), tool, { mode: 0o755 });
  await git(folder, 'init', '--quiet', repo);
  const treeWith = async (files) => git(repo, 'rev-parse', `${await commit(repo, files)}^{tree}`);
  const base = await treeWith(PROJECT);
  const machine = machineWith({ HOME: folder, XDG_CACHE_HOME: join(folder, 'cache') });
  const bundles = join(data, 'bundles');
  const toolchain = { cmakeArgs: [] };
  const site = { folder: data, bundles, toolchain, env: machine.env, limits: readCacheLimits({}) };

  function isolate(work, limits = {}) {
    const containment = {
      work: 'sandboxed',
      limits: { ...DEFAULT_LIMITS, ...limits },
      readable: [],
      hidden: [],
    };
    return withIsolation({ machine, containment, folder: data }, work);
  }

  async function build(head, { untrusted = ['head'], limits = {} } = {}) {
    const log = [];
    const order = {
      repository: 'tiny',
      recipe: { cmakeArgs: [], target: 'program' },
      trees: { base, head },
      fetchSource: async (have, file) => writeFile(file, await packOf(repo, [base, head], have)),
      log: (line) => log.push(line),
      progress: () => {},
      signal: new AbortController().signal,
    };
    const built = await isolate((isolation) => {
      const isolations = Object.fromEntries(untrusted.map((side) => [side, isolation]));
      return buildSides(site, { ...order, isolations });
    }, limits);
    return { ...built, compiled: log.filter((line) => line.endsWith('Compiling')).length };
  }
  return { folder, repo, outside, data, bundles, base, treeWith, isolate, build };
}

test('an untrusted head starts from a copy of what base built, and nothing of it is kept', async () => {
  const { data, bundles, base, treeWith, build } = await createMachine();
  const step = 'echo x > object; echo x > ../source/unchanged; mkdir -p a/b; chmod 0 a/b a';
  const head = await treeWith({ 'step.sh': step });
  expect(await build(head)).toMatchObject({ compiled: 1 });
  const trusted = await fingerprint(join(data, 'workspaces'));

  expect(await build(head)).toMatchObject({ compiled: 0, head: { cached: false } });
  expect(await fingerprint(join(data, 'workspaces'))).toEqual(trusted);
  expect(await warmTrees(bundles)).toEqual([base]);
  expect(await readdir(data)).not.toContain('untrusted');

  // With base's bundle at hand but no workspace, one build of base serves all later heads.
  await rm(join(data, 'workspaces'), { recursive: true });
  expect(await build(head)).toMatchObject({ compiled: 1 });
  expect(await build(head)).toMatchObject({ compiled: 0 });
});

test('an untrusted base warms nothing, and shares nothing with head', async () => {
  const { data, treeWith, build } = await createMachine();
  const head = await treeWith({ 'step.sh': 'true' });
  expect(await build(head, { untrusted: ['base', 'head'] })).toMatchObject({ compiled: 2 });
  expect(await readdir(data)).toEqual(['sources']);
});

test("the folders of a killed agent's tasks go with the next task", async () => {
  const { data, isolate } = await createMachine();
  await writeFiles(data, { 'untrusted/a': '', 'untrusted-3/a': '' });
  await isolate(async () => {});
  expect(await readdir(data)).toEqual([]);
});

const NO_FACTS = { bundle: { facts: { compiler: null, glslc: null, cmakeFlags: [] } } };
const NO_BUNDLE = { bundle: null, failure: { kind: 'build-failure' } };
const naming = (tool) =>
  `printf '%s:FILEPATH=${tool}\\n' CMAKE_CXX_COMPILER Vulkan_GLSLC_EXECUTABLE > CMakeCache.txt`;
const tool = (body) => `printf '#!/bin/sh\\n${body}\\n' > tool; chmod +x tool`;

test.each([
  ['a cache that is a link', 'ln -sf OUTSIDE/cache CMakeCache.txt', NO_FACTS],
  ['a cache that is a pipe', 'rm CMakeCache.txt; mkfifo CMakeCache.txt', NO_FACTS],
  ['a huge cache', 'truncate -s 1G CMakeCache.txt', NO_FACTS],
  ["a cache that names the machine's program", naming('OUTSIDE/tool'), NO_FACTS],
  ['a bin that is a link', 'rm -r bin; ln -s OUTSIDE bin', NO_BUNDLE],
  [
    'a compiler that makes bin a link when it is asked its version',
    `${tool('cd $(dirname $0); rm -r bin; ln -sn OUTSIDE bin')}; ${naming("'$PWD'/tool")}`,
    NO_BUNDLE,
  ],
  [
    'a broken shader behind a link',
    "ln -s OUTSIDE ../source/link; printf 'cannot compile a\\nlink/a.comp: error: no\\n'; exit 1",
    NO_BUNDLE,
  ],
])('the agent is not misled by %s', async (_, step, expected) => {
  const { outside, treeWith, build } = await createMachine();
  const before = await fingerprint(outside);
  const { head } = await build(await treeWith({ 'step.sh': step.replace('OUTSIDE', outside) }));
  expect(head).toMatchObject(expected);
  expect(await fingerprint(outside)).toEqual(before);
});

test("a checkout runs no filter of the owner's, and stays in its folder", async () => {
  const { folder, repo, outside, data, treeWith, build } = await createMachine();
  await writeFiles(folder, { '.gitconfig': `[filter "own"]\nsmudge = ${outside}/tool\n` });
  await build(await treeWith({ '.gitattributes': '* filter=own', added: '' }));
  expect(existsSync(join(outside, 'ran'))).toBe(false);

  const input = `040000 tree ${await treeWith({ escaped: '' })}\t..\n`;
  const { stdout: climbing } = await execa('git', ['mktree'], { cwd: repo, input });
  await expect(build(climbing)).rejects.toThrow(/invalid path/);
  expect(await readdir(data)).not.toContain('untrusted');
});

test('a tree that would be too large is not checked out', async () => {
  const { treeWith, build } = await createMachine();
  const head = await treeWith({ large: Buffer.alloc(2 ** 20) });
  await expect(build(head, { limits: { fileMib: 1 } })).rejects.toThrow(/larger than 1 MiB/);
});

test("programs start from a copy of the driver's shader cache", async () => {
  const { folder, isolate } = await createMachine();
  await writeFiles(folder, { 'cache/mesa_shader_cache/entry': 'compiled' });
  const { stdout } = await isolate(async (isolation) => {
    const transport = await isolation.transportTo({ type: 'cpu' }, 'copied');
    return runScript(transport, 'cd ~/.cache/mesa_shader_cache; echo more >> entry; cat entry');
  });
  expect(stdout).toEqual(['compiledmore']);
  expect(await readFile(join(folder, 'cache/mesa_shader_cache/entry'), 'utf8')).toBe('compiled');
});
