import { cp, mkdtemp, readdir, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { buildSides } from '../../../../agent/bundles/build/builder.ts';
import { shadersOf } from '../../../../agent/bundles/bundle.ts';
import { readCacheLimits } from '../../../../agent/cache/retention.ts';
import { hostVariables } from '../../../../agent/platforms/host-variables.ts';
import { DEFAULT_CONFIG } from '../../../../core/config/config.ts';
import { sha256Of } from '../../../../filesystem/checksum.ts';
import { createMiniGgml, EDITS, type Edits } from '../../../support/mini-ggml.ts';
import { packOf } from '../../../support/pack.ts';

const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
afterAll(() => rm(folder, { recursive: true, force: true }));
const ggml = await createMiniGgml(join(folder, 'ggml'));
await cp('test/fixtures/mini-generator', ggml.folder, { recursive: true });
const base = (await ggml.commit({})).tree;

const BACKEND = 'src/ggml-vulkan';
const SHADERS = `${BACKEND}/vulkan-shaders`;
const roll = await readFile(join(ggml.folder, SHADERS, 'roll.comp'), 'utf8');
const replacing = (path: string, old: string | RegExp, text: string): Edits => ({
  [path]: (all) => all.replace(old, text),
});

const CHANGES = {
  'a broken feature test': replacing(`${SHADERS}/feature-tests/wide.comp`, 'void', 'broken'),
  'a header that configuring reads': replacing('include/level.h', '// 1', '// 2'),
  'a renamed shader': { [`${SHADERS}/roll.comp`]: null, [`${SHADERS}/shift.comp`]: roll },
  'a new shader': { [`${SHADERS}/extra.comp`]: roll },
  'an include of one variant': replacing(`${SHADERS}/wide.glsl`, '2.0', '3.0'),
  "a default of the generator's": replacing(`${SHADERS}/CMakeLists.txt`, '_wide', '_broad'),
  'a file that a step does not declare': { [`${BACKEND}/flags.txt`]: '-O\n' },
  'a header that is no longer made': replacing(`${BACKEND}/CMakeLists.txt`, /configure_file.*/, ''),
  'a header that hides another': { [`${BACKEND}/level.h`]: '#define OFFSET 1\n' },
} satisfies Record<string, Edits>;

const trees = new Map<string, string>();
for (const [name, edits] of Object.entries(CHANGES)) {
  trees.set(name, (await ggml.branch(`change-${trees.size}`, edits)).tree);
}

const kept = join(folder, 'kept');
let builds = 0;

/** All that a verdict can depend on. The build is cancelled at its `cancelAt`th step, if it has one. */
async function build(site: string, tree: string, { cancelAt = 0, log = [] as string[] } = {}) {
  const cancelling = new AbortController();
  const { head } = await buildSides(
    {
      folder: site,
      bundles: join(folder, `bundles-${builds++}`),
      limits: readCacheLimits({}),
      // Trying the compiler would take most of each build's time.
      toolchain: { cmakeArgs: ['-DCMAKE_CXX_COMPILER_FORCED=ON'] },
      env: hostVariables(process.env),
    },
    {
      repository: 'ggml',
      recipe: DEFAULT_CONFIG.build,
      trees: { base: tree, head: tree },
      fetchSource: async (have, file) => writeFile(file, await packOf(ggml.folder, [tree], have)),
      log: (line) => log.push(line),
      progress: ({ done }) => done === cancelAt && cancelling.abort(new Error('cancelled')),
      signal: cancelling.signal,
    },
  );
  if (!head.bundle) return { failure: head.failure.lines };
  const { bin } = head.bundle;
  const files = (await readdir(bin)).map(async (name) => [name, await sha256Of(join(bin, name))]);
  return { files: await Promise.all(files), shaders: await shadersOf(head.bundle) };
}

const cleanBuilds = new Map<string, ReturnType<typeof build>>();

function cleanBuild(tree: string) {
  if (!cleanBuilds.has(tree)) cleanBuilds.set(tree, build(join(folder, tree), tree));
  return cleanBuilds.get(tree);
}

async function expectAsClean(tree: string) {
  const [found, expected] = await Promise.all([build(kept, tree), cleanBuild(tree)]);
  expect(found).toEqual(expected);
}

async function keptWorkspace() {
  const [name] = await readdir(join(kept, 'workspaces'));
  return join(kept, 'workspaces', name);
}

test('an edit of a shader and a document configures nothing and compiles no other shader, even after a new file', async () => {
  await expectAsClean(base);
  const added = await ggml.branch('added', { 'src/new.cpp': '', 'README.md': '' });
  const edited = await ggml.branch('edited', { ...EDITS.harmless, 'README.md': 'New' }, 'added');
  const work = async (tree: string) => {
    const log: string[] = [];
    await build(kept, tree, { log });
    return log.flatMap(
      (line) => /(?<=shaders for |object .*\/)[\w.-]+$|CXX compiler id/.exec(line) ?? [],
    );
  };
  expect(await work(added.tree)).toEqual(['CXX compiler id']);
  expect(await work(edited.tree)).toEqual(['scale.comp', 'ggml-vulkan-shaders.cpp.o']);
  await expectAsClean(base);
});

test.each([...trees])(
  '%s builds as in a clean folder, and so does base after it',
  async (_, tree) => {
    await expectAsClean(tree);
    await expectAsClean(base);
    expect(await cleanBuild(tree)).not.toEqual(await cleanBuild(base));
  },
);

test('so does an edit of a document that configuring reads', async () => {
  const reading = await ggml.branch('reading', {
    'VERSION.md': '1',
    'CMakeLists.txt': (text) =>
      `${text}file(READ VERSION.md number)\nset_property(TARGET ggml-vulkan PROPERTY VERSION 0.\${number})\n`,
  });
  await build(kept, reading.tree);
  await expectAsClean((await ggml.branch('read', { 'VERSION.md': '2' }, 'reading')).tree);
});

test('so does every tree in any sequence, whichever builds are cancelled', async () => {
  const anyTree = fc.constantFrom(base, ...trees.values());
  const property = fc.asyncProperty(
    anyTree,
    fc.integer({ min: 1, max: 12 }),
    anyTree,
    async (first, cancelAt, next) => {
      await build(kept, first, { cancelAt }).catch((error) =>
        expect(error.message).toBe('cancelled'),
      );
      await expectAsClean(next);
    },
  );
  const numRuns = Number(process.env.VKLAB_TEST_SEQUENCES ?? 6);
  await fc.assert(property, { seed: 16, numRuns, endOnFailure: true });
});

test('a folder that an earlier release kept is not trusted', async () => {
  await expectAsClean(base);
  const workspace = await keptWorkspace();
  const shaders = join(workspace, 'build', BACKEND, 'vulkan-shaders.spv');
  await cp(join(shaders, 'add.spv'), join(shaders, 'stale.spv'));
  await rm(join(workspace, 'build-state.json'), { force: true });
  await expectAsClean(base);
});

test('an edit is built after the clock was set back', async () => {
  const built = join(await keptWorkspace(), 'build');
  const tomorrow = new Date(Date.now() + 86_400_000);
  for (const path of await readdir(built, { recursive: true })) {
    await utimes(join(built, path), tomorrow, tomorrow);
  }
  const log = join(built, '.ninja_log');
  const times = await readFile(log, 'utf8');
  await writeFile(log, times.replace(/\t\d{19}\t/g, `\t${tomorrow.getTime()}000000\t`));
  await utimes(log, tomorrow, tomorrow);
  await expectAsClean((await ggml.branch('later', EDITS.breakScale)).tree);
});
