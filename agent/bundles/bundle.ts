import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { type BuiltShader, builtShaderSchema } from '../../core/layer/shader-index.ts';
import { buildFactsSchema } from '../../core/protocol/build.ts';
import { objectIdSchema } from '../../core/protocol/job.ts';
import { remove, touch } from '../cache/lru-folders.ts';
import type { Workspace } from '../toolchains/workspace.ts';

const MANIFEST = 'bundle.json';
/** Apart from the manifest, which is read for every poll. */
const SHADERS = 'shaders.json';
const LIBRARY = /\.(so(\.\d+)*|dylib|dll)$/;

const manifestSchema = z.object({
  tree: objectIdSchema,
  /** What it runs on: `linux-x64` with `x86-64-v3`, say. */
  platform: z.string(),
  cpu: z.string(),
  seconds: z.number(),
  libraryBytes: z.number(),
  facts: buildFactsSchema,
});
type Manifest = z.infer<typeof manifestSchema>;

/** The binaries of one tree. Its folder appears whole, and nothing writes to it again. */
export interface Bundle extends Manifest {
  bin: string;
}

/** The bundle in the folder, which now counts as the latest used, or null when there is none. */
export async function reuseBundle(folder: string): Promise<Bundle | null> {
  const bundle = await readBundle(folder);
  if (bundle) await touch(folder);
  return bundle;
}

/** Moves the workspace's `bin` out, as the bundle in `folder`. */
export async function saveBundle(
  workspace: Workspace,
  folder: string,
  { shaders, ...made }: Omit<Manifest, 'libraryBytes'> & { shaders: BuiltShader[] },
): Promise<Bundle> {
  const manifest = { ...made, libraryBytes: await librariesSize(workspace.bin) };
  const staging = join(workspace.folder, 'bundle');
  await remove(staging);
  await mkdir(staging);
  await rename(workspace.bin, join(staging, 'bin'));
  await writeFile(join(staging, SHADERS), JSON.stringify(shaders), { flush: true });
  await writeFile(join(staging, MANIFEST), JSON.stringify(manifest, null, 2));
  return placeBundle(staging, manifest, folder);
}

/** Moves a whole bundle from where it was put together to `folder`. */
export async function placeBundle(
  staging: string,
  manifest: Manifest,
  folder: string,
): Promise<Bundle> {
  // `vklab repro` shares the agent's bundles, and one of the two may have been quicker.
  const existing = await reuseBundle(folder);
  if (existing) return existing;
  await remove(folder);
  await mkdir(dirname(folder), { recursive: true });
  await rename(staging, folder);
  await touch(folder);
  return { ...manifest, bin: join(folder, 'bin') };
}

export async function shadersOf({ bin }: Bundle): Promise<BuiltShader[]> {
  const text = await readFile(join(dirname(bin), SHADERS), 'utf8');
  return z.array(builtShaderSchema).parse(JSON.parse(text));
}

/** The trees that there are bundles of. */
export async function warmTrees(bundles: string): Promise<string[]> {
  const names = existsSync(bundles) ? await readdir(bundles) : [];
  const found = await Promise.all(names.map((name) => readBundle(join(bundles, name))));
  return [...new Set(found.flatMap((bundle) => bundle?.tree ?? []))];
}

/** One that a power cut has damaged, or that has no index of its shaders, is built again. */
export async function readBundle(folder: string): Promise<Bundle | null> {
  const bin = join(folder, 'bin');
  try {
    const manifest = manifestSchema.parse(
      JSON.parse(await readFile(join(folder, MANIFEST), 'utf8')),
    );
    const isWhole = manifest.libraryBytes === (await librariesSize(bin));
    return isWhole && existsSync(join(folder, SHADERS)) ? { ...manifest, bin } : null;
  } catch {
    return null;
  }
}

export async function librariesSize(bin: string): Promise<number> {
  const names = (await readdir(bin)).filter((name) => LIBRARY.test(name));
  const entries = await Promise.all(names.map((name) => lstat(join(bin, name))));
  return entries.filter((entry) => entry.isFile()).reduce((sum, { size }) => sum + size, 0);
}
