import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { buildSides, planBuild } from '../../../../agent/bundles/build/builder.ts';
import { buildFolderOf } from '../../../../agent/bundles/build/cmake-cache.ts';
import { warmTrees } from '../../../../agent/bundles/bundle.ts';
import { readCacheLimits } from '../../../../agent/cache/retention.ts';
import { hostVariables } from '../../../../agent/platforms/host-variables.ts';
import { DEFAULT_CONFIG } from '../../../../core/config/config.ts';
import { LabError } from '../../../../core/errors.ts';
import { onlyLavapipe } from '../../../support/lavapipe.ts';
import { BACKEND_SOURCE, createMiniGgml, EDITS, SCALE_SHADER } from '../../../support/mini-ggml.ts';
import { packOf } from '../../../support/pack.ts';

// All tests share one workspace, as an agent's tasks do: each starts from what the last left.
const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
const ggml = await createMiniGgml(join(folder, 'ggml'));
const site = {
  // Inside a checkout, as a data folder may be.
  folder: join(ggml.folder, 'data'),
  bundles: join(ggml.folder, 'data', 'bundles'),
  limits: readCacheLimits({}),
  toolchain: { cmakeArgs: [] },
  env: hostVariables(process.env),
};
let branches = 0;

beforeAll(async () => {
  await ggml.commit({ '.gitignore': 'data/\n' });
  await build({});
});
afterAll(() => rm(folder, { recursive: true, force: true }));

async function treeWith(edits) {
  const name = `branch-${branches++}`;
  return (await ggml.branch(name, { ...edits, name })).tree;
}

async function build({ base = ggml.first.tree, head = base, signal, onLine, ...settings }) {
  const seen = { log: [], progress: [], fetches: [] };
  const built = await buildSides(
    { ...site, ...settings },
    {
      repository: 'ggml',
      recipe: DEFAULT_CONFIG.build,
      trees: { base, head },
      async fetchSource(have, file) {
        seen.fetches.push(have);
        await writeFile(file, await packOf(ggml.folder, [base, head], have));
      },
      log(line) {
        seen.log.push(line);
        onLine?.(line);
      },
      progress: (progress) => seen.progress.push(progress),
      signal: signal ?? new AbortController().signal,
    },
  );
  return { ...built, ...seen };
}

async function passesScale({ bundle }) {
  const env = { ...(await onlyLavapipe(folder)), GGML_VK_VISIBLE_DEVICES: '0' };
  const program = join(bundle.bin, 'test-backend-ops');
  const { stdout } = await execa(program, ['-o', 'SCALE'], { env, reject: false });
  return /(\d+\/\d+) tests passed/.exec(stdout)?.[1];
}

async function workspace() {
  const [name] = await readdir(join(site.folder, 'workspaces'));
  return join(site.folder, 'workspaces', name);
}

const withCmake = (lines) => ({ 'CMakeLists.txt': (text) => `${text}${lines.join('\n')}\n` });

/** Runs a shell script as a step of the build. */
const withStep = (script) => ({
  'step.sh': script,
  ...withCmake([
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is CMake's variable
    'add_custom_target(step COMMAND sh step.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})',
    'add_dependencies(test-backend-ops step)',
  ]),
});

test('base and head run different code, though both were built in the one folder', async () => {
  const trees = { base: await treeWith(EDITS.harmless), head: await treeWith(EDITS.breakScale) };
  const { base, head, log, progress, fetches } = await build(trees);

  expect(await readdir(join(site.folder, 'workspaces'))).toHaveLength(1);
  expect(await passesScale(base)).toBe('6/6');
  expect(await passesScale(head)).toBe('0/6');

  const compiled = log.flatMap(
    (line) => /(?:shaders for |object .*\/)(\S+)$/.exec(line)?.[1] ?? [],
  );
  expect(new Set(compiled)).toEqual(new Set(['scale.comp', 'ggml-vulkan-shaders.cpp.o']));
  expect(progress.at(-1)).toEqual({ activity: 'building head', done: 5, total: 5 });
  expect(fetches).toEqual([expect.arrayContaining([ggml.first.tree])]);
});

test('a bundle is reused without the source, and says how it was made', async () => {
  const { base, fetches, progress } = await build({});
  expect({ cached: base.cached, fetches, progress }).toEqual({
    cached: true,
    fetches: [],
    progress: [],
  });
  expect(base.bundle.libraryBytes).toBeGreaterThan(10_000);
  expect(base.bundle.facts).toMatchObject({
    compiler: expect.stringMatching(/\d+\.\d+/),
    glslc: expect.stringContaining('shaderc'),
    cmakeFlags: expect.arrayContaining(['-DCMAKE_BUILD_TYPE=Release', '-DGGML_VULKAN=ON']),
  });
  expect(await warmTrees(site.bundles)).toContain(ggml.first.tree);
});

test('a damaged bundle is built again', async () => {
  const { base } = await build({});
  await writeFile(join(base.bundle.bin, 'libggml-vulkan.so'), '');
  const again = await build({});
  expect(again.base.cached).toBe(false);
  expect(await passesScale(again.base)).toBe('6/6');
});

test("a side gets neither the other's option defaults nor its libraries", async () => {
  const extra = (initial) => ({
    'extra.cpp': 'int extra() { return 1; }\n',
    ...withCmake([
      `option(GGML_EXTRA "" ${initial})`,
      'if(GGML_EXTRA)',
      'add_library(ggml-extra SHARED extra.cpp)',
      'add_dependencies(test-backend-ops ggml-extra)',
      'endif()',
    ]),
  });
  const { base, head } = await build({
    base: await treeWith(extra('ON')),
    head: await treeWith(extra('OFF')),
  });
  expect(await readdir(base.bundle.bin)).toContain('libggml-extra.so');
  expect(await readdir(head.bundle.bin)).not.toContain('libggml-extra.so');
});

test('the build sees no repository around the data folder', async () => {
  const { log } = await build({
    head: await treeWith(withStep('git rev-parse HEAD || echo alone')),
  });
  expect(log).toContain('alone');
});

test('a build downloads nothing', async () => {
  const requests = [];
  const server = createServer((request, reply) => reply.end(String(requests.push(request.url))));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const head = await treeWith(
    withCmake([
      `file(DOWNLOAD ${url}/page page.tar.gz)`,
      `execute_process(COMMAND git ls-remote ${url}/repository)`,
      `file(DOWNLOAD ${url}/library library.tar.gz EXPECTED_MD5 ${'0'.repeat(32)})`,
    ]),
  );
  const built = await build({ head });
  expect(requests).toEqual([]);
  expect(built.head.failure.advice).toContainEqual(expect.stringContaining('has no network'));
});

describe('a source that does not build', () => {
  test("gives the compiler's lines with short paths, and spoils no later build", async () => {
    const { head } = await build({ head: await treeWith(EDITS.compileError) });
    expect(head.failure.kind).toBe('build-failure');
    expect(head.failure.lines).toEqual([
      expect.stringMatching(new RegExp(`^${BACKEND_SOURCE}:\\d+:\\d+: error: .*undeclared_name`)),
    ]);
    expect(await passesScale((await build({ head: await treeWith({}) })).head)).toBe('6/6');
  });

  test("gives glslc's lines", async () => {
    const { head } = await build({ head: await treeWith(EDITS.shaderError) });
    expect(head.failure.lines[0]).toMatch(
      new RegExp(`^${SCALE_SHADER}:8: error: 'undeclared_factor'`),
    );
  });

  test("gives CMake's message", async () => {
    const tree = await treeWith(withCmake(['message(FATAL_ERROR "no such backend")']));
    expect((await build({ head: tree })).head.failure.lines).toEqual([
      expect.stringMatching(/^CMake Error at CMakeLists.txt:\d+/),
      '  no such backend',
    ]);
  });

  test('names the shader every time, when the generator lets it through to the linker', async () => {
    const tree = await treeWith({
      ...EDITS.shaderError,
      'generate.sh': [
        'errors=$(glslc "$1" -o /dev/null 2>&1)',
        'printf "cannot compile scale_f32\\n\\nglslc -fshader-stage=compute %s\\n\\n%s\\n" "$1" "$errors"',
        'echo "extern int scale_f32_len; int length = scale_f32_len;" > "$2"',
      ].join('\n'),
      'CMakeLists.txt': [
        'cmake_minimum_required(VERSION 3.20)',
        'project(ggml CXX)',
        `set(shader \${CMAKE_SOURCE_DIR}/${SCALE_SHADER})`,
        `add_custom_command(OUTPUT scale.cpp DEPENDS \${shader} VERBATIM`,
        `  COMMAND sh \${CMAKE_SOURCE_DIR}/generate.sh \${shader} scale.cpp)`,
        'add_executable(test-backend-ops scale.cpp)',
      ].join('\n'),
    });
    const { base, head } = await build({ base: tree, head: tree });
    for (const { failure } of [base, head]) {
      expect(failure.lines[0]).toContain("'undeclared_factor'");
      expect(failure.lines.join('\n')).toContain('scale_f32_len');
    }
  });
});

describe('a fault of the machine is no build failure', () => {
  test.each([
    ['a full disk', 'echo "x.c:1: error: cut short"; /bin/echo data > /dev/full', /No space left/],
    ['a killed compiler', 'kill -KILL $$', /Killed|killed/],
    ['a missing tool', 'no-such-compiler', /no-such-compiler: (command )?not found/],
  ])('%s', async (_, script, message) => {
    const error = await build({ head: await treeWith(withStep(script)) }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(LabError);
    expect(error.message).toMatch(message);
  });

  test('a file that a step left half written on a full disk is made again', async () => {
    const full = join(folder, 'disk-is-full');
    const head = await treeWith({
      'write.sh': `if [ -e ${full} ]; then echo No space left on device; echo 'int half' > $1; else : > $1; fi`,
      'tests/CMakeLists.txt': (text) =>
        `${text}add_custom_command(OUTPUT made.cpp COMMAND sh \${CMAKE_SOURCE_DIR}/write.sh made.cpp)
        target_sources(test-backend-ops PRIVATE made.cpp)`,
    });
    await writeFile(full, '');
    await expect(build({ head })).rejects.toThrow(/No space left/);
    await rm(full);
    expect((await build({ head })).head.failure).toBeUndefined();
  });

  test('a machine without CMake', async () => {
    await expect(build({ env: { PATH: '/nonexistent' } })).rejects.toThrow(/has no cmake/);
  });

  test('a build that never ends', async () => {
    const head = await treeWith(withStep('sleep 1000'));
    await expect(build({ head, timeLimitMs: 300 })).rejects.toThrow(/took more than 300ms/);
  });
});

test('a build recovers from an abort, and from what a kill leaves', async () => {
  const head = await treeWith(EDITS.breakScale);
  const controller = new AbortController();
  const onLine = (line) => line.startsWith('[') && controller.abort(new Error('cancelled'));
  await expect(build({ head, onLine, signal: controller.signal })).rejects.toThrow('cancelled');

  const kept = await workspace();
  const [repository] = await readdir(join(site.folder, 'sources'));
  const shader = join(kept, 'source', SCALE_SHADER);
  await writeFile(join(kept, 'index.lock'), '');
  await writeFile(join(site.folder, 'sources', repository, 'packed-refs.lock'), '');
  await writeFile(shader, (await readFile(shader, 'utf8')).slice(0, 20));
  await writeFile(join(kept, 'source', 'stray.cpp'), '');
  await rm(join(kept, 'source', 'include'), { recursive: true });

  expect(await passesScale((await build({ head })).head)).toBe('0/6');
  expect(existsSync(join(kept, 'source', 'stray.cpp'))).toBe(false);
});

test("a binary's build folder is found, and a bundle has none", async () => {
  const kept = join(await workspace(), 'build');
  expect(buildFolderOf(join(kept, 'bin', 'test-backend-ops'))).toBe(kept);
  expect(buildFolderOf(join((await build({})).base.bundle.bin, 'test-backend-ops'))).toBeNull();
});

test('another glslc reuses no bundle', async () => {
  const glslc = join(folder, 'glslc');
  await writeFile(glslc, '#!/bin/sh\n[ "$1" = --version ] && echo newer || exec glslc "$@"\n', {
    mode: 0o755,
  });
  const { base } = await build({
    toolchain: { cmakeArgs: [`-DVulkan_GLSLC_EXECUTABLE=${glslc}`] },
  });
  expect(base).toMatchObject({ cached: false, bundle: { facts: { glslc: 'newer' } } });
});

test("nor does an upgrade of glslc's parts, the Vulkan headers or an NDK", async () => {
  const tools = join(folder, 'tools');
  const cmakeArgs = [
    `-DVulkan_GLSLC_EXECUTABLE=${tools}/glslc`,
    `-DVulkan_INCLUDE_DIR=${tools}`,
    `-DCMAKE_TOOLCHAIN_FILE=${tools}/build/cmake/android.toolchain.cmake`,
  ];
  await mkdir(join(tools, 'vulkan'), { recursive: true });
  const keyWith = async (spirvTools, header, ndk) => {
    const glslc = `#!/bin/sh\necho shaderc; echo spirv-tools ${spirvTools}`;
    await writeFile(join(tools, 'glslc'), glslc, { mode: 0o755 });
    await writeFile(join(tools, 'vulkan', 'vulkan_core.h'), header);
    await writeFile(join(tools, 'source.properties'), ndk);
    const order = { repository: 'ggml', recipe: DEFAULT_CONFIG.build };
    return (await planBuild({ ...site, toolchain: { cmakeArgs } }, order)).key;
  };
  const keys = new Set();
  for (const versions of ['111', '211', '121', '112', '111']) keys.add(await keyWith(...versions));
  expect(keys.size).toBe(4);
});

test("a new bundle pushes out the oldest, and never its own task's base", async () => {
  const head = await treeWith({});
  await build({ head, limits: readCacheLimits({ VKLAB_KEEP_BUNDLES: '2' }) });
  expect((await warmTrees(site.bundles)).sort()).toEqual([ggml.first.tree, head].sort());
});

test('CMake configures again for a new file, and not for an edit of a shader', async () => {
  const configures = ({ log }) => log.some((line) => line.includes('Configuring done'));
  const added = await ggml.branch('added', { 'src/new.cpp': '' });
  expect(configures(await build({ head: added.tree }))).toBe(true);
  const edited = await ggml.branch('edited', EDITS.breakScale, 'added');
  const built = await build({ head: edited.tree });
  expect(configures(built)).toBe(false);
  expect(await passesScale(built.head)).toBe('0/6');
});
