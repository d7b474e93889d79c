import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { OwnTools } from '../machine/toolchain.ts';
import { entriesOf, installedManifests } from '../machine/vulkan-manifests.ts';
import { findProgram } from './run-program.ts';

export interface DetectionContext {
  env: NodeJS.ProcessEnv;
  own: OwnTools;
}

export interface Detection {
  state: 'found' | 'outdated' | 'missing';
  /** Where it is, or what is wrong with it. */
  detail: string | null;
}

/** The oldest Vulkan headers that every supported release of ggml is known to build with. */
const OLDEST_HEADERS = 309;

export function foundAt(path: string | null | undefined): Detection {
  return path ? { state: 'found', detail: path } : { state: 'missing', detail: null };
}

export function program(...names: string[]): (context: DetectionContext) => Detection {
  return ({ env }) => foundAt(findProgram(names, env));
}

export function detectCompiler({ env }: DetectionContext): Detection {
  return foundAt(env.CXX || findProgram(['c++', 'g++', 'clang++', 'cl'], env));
}

export function findGlslc({ env, own }: DetectionContext): string | null {
  const fromSdk = env.VULKAN_SDK ? [join(env.VULKAN_SDK, 'bin', 'glslc')] : [];
  return own.glslc ?? findProgram([...fromSdk, 'glslc'], env);
}

export function detectLoader({ env }: DetectionContext): Detection {
  const folders = prefixes(env).flatMap((prefix) => {
    const lib = join(prefix, 'lib');
    const multiarch = entriesOf(lib).filter((path) => path.includes('-linux-'));
    return [lib, `${lib}64`, ...multiarch];
  });
  return foundAt(findFile(folders, ['libvulkan.so', 'libvulkan.dylib', 'vulkan-1.lib']));
}

export function detectVulkanHeaders({ env, own }: DetectionContext): Detection {
  const header = findFile(prefixes(env, own.vulkanPrefix), ['include/vulkan/vulkan_core.h']);
  if (!header) return foundAt(null);
  // The patch number counts on through every minor version of Vulkan.
  const patch = Number(/#define VK_HEADER_VERSION (\d+)/.exec(readFileSync(header, 'utf8'))?.[1]);
  if (patch >= OLDEST_HEADERS) return foundAt(header);
  return { state: 'outdated', detail: `revision ${patch}, older than ${OLDEST_HEADERS}` };
}

export function detectSpirvHeaders({ env, own }: DetectionContext): Detection {
  const names = ['include/spirv/unified1/spirv.hpp', 'include/spirv-headers/spirv.hpp'];
  return foundAt(findFile(prefixes(env, own.spirvPrefix), names));
}

/** Looks for a driver's manifest where the Vulkan loader does on Linux. */
export function driver(manifest: RegExp): (context: DetectionContext) => Detection {
  return ({ env }) => {
    const installed = installedManifests(env, 'icd.d');
    const chosen = [env.VK_DRIVER_FILES, env.VK_ICD_FILENAMES, env.VK_ADD_DRIVER_FILES].flatMap(
      (list) => list?.split(':') ?? [],
    );
    return foundAt([...chosen, ...installed].find((path) => manifest.test(path)));
  };
}

export function detectValidationLayer({ env }: DetectionContext): Detection {
  const chosen = [env.VK_LAYER_PATH, env.VK_ADD_LAYER_PATH].flatMap(
    (list) => list?.split(':') ?? [],
  );
  const name = 'VkLayer_khronos_validation.json';
  const installed = installedManifests(env, 'explicit_layer.d').find((path) => path.endsWith(name));
  return foundAt(findFile(chosen, [name]) ?? installed);
}

/** Where CMake looks, in its order. */
function prefixes(env: NodeJS.ProcessEnv, own?: string): string[] {
  return [own, env.VULKAN_SDK, '/usr/local', '/usr', '/opt/homebrew'].flatMap((path) => path || []);
}

function findFile(folders: string[], names: string[]): string | undefined {
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).find(existsSync);
}
