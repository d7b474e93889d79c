// The sample's unchanged ggml, for benchmarks that run its programs without a lab.
import { existsSync } from 'node:fs';
import { cp, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { readBundle, shadersOf } from '../../agent/bundles/bundle.ts';
import { dataFolder, installation } from '../../cli/installation.ts';
import { machineBuildTools } from '../../cli/machine/build-tools.ts';
import { agentFolder } from '../../cli/machine/folders.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { platformOf } from '../../core/devices/platform.ts';
import { git } from '../support/git.ts';

/** ggml hides lavapipe unless told, and gets wrong results from its cooperative matrices. */
export const FIRST_DEVICE = { GGML_VK_VISIBLE_DEVICES: '0', GGML_VK_DISABLE_COOPMAT: '1' };

/** What `vklab ops` reads in a build folder. */
const BESIDE_BIN = [
  'CMakeCache.txt',
  'src/ggml-vulkan/vulkan-shaders.spv',
  'src/ggml-vulkan/ggml-vulkan-shaders.hpp',
];

async function foldersIn(name) {
  const parent = join(agentFolder(process.env), name);
  return (await readdir(parent).catch(() => [])).map((child) => join(parent, child));
}

async function bundleOf(tree) {
  const bundles = await Promise.all((await foldersIn('bundles')).map(readBundle));
  const platform = platformOf({ os: process.platform, arch: process.arch });
  return bundles.find((bundle) => bundle?.tree === tree && bundle.platform === platform);
}

/** A bundle alone would spare `vklab ops` the work that it has with a user's build folder. */
export async function withSampleBuild(work) {
  const { repo, base } = await prepareSample(dataFolder(process.env));
  const tree = await git(repo, 'rev-parse', `${base}^{tree}`);
  if (!(await bundleOf(tree))) await execa(process.execPath, [installation.binary, 'start']);
  const bundle = await bundleOf(tree);
  const build = (await foldersIn('workspaces'))
    .map((workspace) => join(workspace, 'build'))
    .find((it) => BESIDE_BIN.every((path) => existsSync(join(it, path))));
  const { layer } = await machineBuildTools(process.env, new AbortController().signal);

  const folder = await mkdtemp(join(tmpdir(), 'vklab-bench-'));
  try {
    await cp(bundle.bin, join(folder, 'bin'), { recursive: true, verbatimSymlinks: true });
    for (const path of BESIDE_BIN) {
      await cp(join(build, path), join(folder, path), { recursive: true });
    }
    const binary = join(folder, 'bin', 'test-backend-ops');
    await work({ folder, binary, layer: layer.folder, shaders: await shadersOf(bundle) });
  } finally {
    await rm(folder, { recursive: true });
  }
}
