import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { BuildFacts } from '../../../core/protocol/build.ts';
import { glslcExtensions, versionOf } from '../../toolchains/toolchain.ts';
import type { Transport } from '../../transports/transport.ts';
import { readPlainFile } from './build-files.ts';

const CMAKE_CACHE = 'CMakeCache.txt';

/** The settings that shape the binaries. */
const SHAPING = /^(GGML_\w+|CMAKE_BUILD_TYPE|CMAKE_(C|CXX)_FLAGS|BUILD_SHARED_LIBS)$/;

/** ggml's takes 40 KB. */
const MAX_CACHE_BYTES = 2 ** 20;

/** As in `BUILD/bin/Release/test-backend-ops.exe`. */
const DEEPEST_BINARY = 3;

/** The CMake build folder that a binary lies in, if it does. */
export function buildFolderOf(binary: string): string | null {
  let folder = resolve(binary);
  for (let depth = 0; depth < DEEPEST_BINARY; depth += 1) {
    folder = dirname(folder);
    if (existsSync(join(folder, CMAKE_CACHE))) return folder;
  }
  return null;
}

type ToolFacts = Omit<BuildFacts, 'cmakeFlags'>;

/** Trying glslc's extensions takes a tenth of a shader's rebuild. */
const knownTools = new Map<string, ToolFacts>();

/**
 * Reads a build folder's cache, and asks the tools that it names what they are. With a key that
 * changes whenever a tool does, they are asked only once.
 */
export async function readBuildFacts(
  folder: string,
  transport: Transport,
  toolsKey?: string,
): Promise<BuildFacts> {
  const cache = String(readPlainFile(join(folder, CMAKE_CACHE), MAX_CACHE_BYTES) ?? '');
  const entries = [...cache.matchAll(/^(\w+):(\w+)=(.*)$/gm)].map(
    ([, name = '', type = '', value = '']) => ({ name, type, value }),
  );
  const compilerPath = entries.find(({ name }) => name === 'CMAKE_CXX_COMPILER')?.value;
  const glslcPath = entries.find(({ name }) => name === 'Vulkan_GLSLC_EXECUTABLE')?.value;
  const id = [toolsKey, compilerPath, glslcPath].join('\0');
  const tools = knownTools.get(id) ?? (await askTools(compilerPath, glslcPath, transport));
  if (toolsKey && tools.compiler && tools.glslc) knownTools.set(id, tools);
  return { ...tools, cmakeFlags: flagsOf(entries) };
}

async function askTools(
  compilerPath: string | undefined,
  glslcPath: string | undefined,
  transport: Transport,
): Promise<ToolFacts> {
  const [compiler, glslc, extensions] = await Promise.all([
    compilerPath ? versionOf(compilerPath, transport) : null,
    glslcPath ? versionOf(glslcPath, transport) : null,
    glslcPath ? glslcExtensions(glslcPath, transport) : [],
  ]);
  return { compiler, glslc, glslcExtensions: extensions };
}

/** Of ggml's many options, leaves out paths, those that are off, and those of a part that is off. */
function flagsOf(entries: { name: string; type: string; value: string }[]): string[] {
  const off = entries.filter(({ value }) => value === 'OFF').map(({ name }) => `${name}_`);
  return entries
    .filter(({ name, type, value }) => SHAPING.test(name) && !/INTERNAL|PATH/.test(type) && value)
    .filter(({ name }) => !off.some((prefix) => `${name}_`.startsWith(prefix)))
    .map(({ name, value }) => `-D${name}=${value}`);
}
