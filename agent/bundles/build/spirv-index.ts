import { createHash } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { MAX_SHADERS, shaderNameSchema } from '../../../core/ggml/compute-pipeline.ts';
import { MAX_SPIRV_BYTES } from '../../../core/layer/evidence.ts';
import type { BuiltShader } from '../../../core/layer/shader-index.ts';
import { fingerprintOf } from '../../../core/layer/spirv.ts';
import { readPlainFile } from './build-files.ts';

/** In a build folder of ggml's, and of llama.cpp's. */
const PLACES = ['', 'ggml'].map((top) => join(top, 'src', 'ggml-vulkan', 'vulkan-shaders.spv'));

/** Beside that folder. The generator writes it anew whenever a shader comes or goes. */
const HEADER = 'ggml-vulkan-shaders.hpp';
const DECLARATION = /\b(\w{1,128})_len\b/g;

/** ggml's come to 45 MB. */
const MAX_TOTAL_BYTES = 2 ** 30;

/** A file that changed so lately may change again within the same tick of its file system's clock. */
const SETTLED_MS = 2000;

/** The shaders of the last index, by their files' stamps. An edit recompiles few. */
let known = new Map<string, BuiltShader>();

/** The shaders that a build folder's program holds, or none if they can't be found. */
export async function indexShaders(build: string): Promise<BuiltShader[]> {
  const folder = await shaderFolderOf(build);
  if (!folder) return [];
  const shaders: BuiltShader[] = [];
  const settled = new Map<string, BuiltShader>();
  let total = 0;
  for (const name of await currentNames(folder)) {
    const file = join(folder, `${name}.spv`);
    const entry = lstatSync(file, { throwIfNoEntry: false });
    if (!entry || entry.size > MAX_SPIRV_BYTES) continue;
    total += entry.size;
    if (total > MAX_TOTAL_BYTES) return [];
    // Unlike the time of modification, that of the last change can't be set back.
    const stamp = `${file} ${entry.ino} ${entry.size} ${entry.ctimeMs}`;
    const isSettled = Date.now() - entry.ctimeMs > SETTLED_MS;
    const shader = known.get(stamp) ?? (await readShader(name, file));
    if (!shader) continue;
    shaders.push(shader);
    if (isSettled) settled.set(stamp, shader);
  }
  known = settled;
  return shaders;
}

async function readShader(name: string, file: string): Promise<BuiltShader | null> {
  // Heartbeats and running programs get their turn.
  await setImmediate();
  const bytes = readPlainFile(file, MAX_SPIRV_BYTES);
  const fingerprint = bytes && fingerprintOf(bytes);
  if (!fingerprint) return null;
  const hash = createHash('sha256').update(bytes).digest('hex').slice(0, 16);
  return { name, hash, ...fingerprint };
}

/** An untrusted build may have made any step of the way a link. */
async function shaderFolderOf(build: string): Promise<string | null> {
  const root = await realpath(build);
  for (const folder of PLACES.map((place) => join(root, place))) {
    if ((await realpath(folder).catch(() => null)) === folder) return folder;
  }
  return null;
}

/** A removed shader's file stays behind in a build folder, but its declaration does not. */
async function currentNames(folder: string): Promise<string[]> {
  const files = await readdir(folder).catch(() => []);
  const names = files
    .filter((file) => file.endsWith('.spv'))
    .map((file) => file.slice(0, -'.spv'.length))
    .filter((name) => shaderNameSchema.safeParse(name).success);
  const header = readPlainFile(join(dirname(folder), HEADER), MAX_SPIRV_BYTES);
  const declared = new Set([...String(header).matchAll(DECLARATION)].map(([, name]) => name));
  const current = header ? names.filter((name) => declared.has(name)) : names;
  return current.length > MAX_SHADERS ? [] : current.sort();
}
