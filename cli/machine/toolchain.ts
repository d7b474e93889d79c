import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { toolchainFor } from '../../agent/toolchains/cross-compilers.ts';
import type { Toolchain } from '../../agent/toolchains/toolchain.ts';
import type { Variables } from '../../core/variables.ts';
import { toolSafePath } from '../../filesystem/tool-safe-path.ts';

/** The folders that set-up may add to a data folder. */
export function toolFolders(
  dataFolder: string,
): Record<'headers' | 'glslc' | 'current' | 'mesa' | 'intelShim', string> {
  const tools = join(toolSafePath(dataFolder), 'tools');
  return {
    /** Vulkan and SPIR-V headers from a newer release of the distribution. */
    headers: join(tools, 'headers'),
    /** glslc from a newer release, for a distribution that has none. */
    glslc: join(tools, 'glslc'),
    /** conda-forge's glslc and headers, which take precedence over the other two. */
    current: join(tools, 'current'),
    /** A newer release's Mesa: a current lavapipe, and the drivers of the compile-only devices. */
    mesa: join(tools, 'mesa'),
    intelShim: join(tools, 'intel-shim'),
  };
}

/** What vklab's own folder provides in place of the system's. */
export interface OwnTools {
  glslc?: string;
  vulkanPrefix?: string;
  spirvPrefix?: string;
  mesa?: string;
  intelShim?: string;
}

export function findOwnTools(dataFolder: string): OwnTools {
  const { headers, glslc, current, mesa, intelShim } = toolFolders(dataFolder);
  const unpacked = join(headers, 'usr');
  return {
    glslc: [join(current, 'vulkan', 'bin', 'glslc'), join(glslc, 'glslc')].find(existsSync),
    vulkanPrefix: [join(current, 'vulkan'), unpacked].find(existsSync),
    spirvPrefix: [join(current, 'spirv'), unpacked].find(existsSync),
    mesa: [mesa].find(existsSync),
    intelShim: [intelShim].find(existsSync),
  };
}

/** Points CMake at what set-up has unpacked. It installs nothing. */
export async function findToolchain(dataFolder: string): Promise<Toolchain> {
  const { glslc, vulkanPrefix, spirvPrefix } = findOwnTools(dataFolder);
  const cmakeArgs: string[] = [];
  if (vulkanPrefix) cmakeArgs.push(`-DVulkan_INCLUDE_DIR=${join(vulkanPrefix, 'include')}`);
  if (spirvPrefix) cmakeArgs.push(`-DCMAKE_PREFIX_PATH=${spirvPrefix}`);
  if (glslc) cmakeArgs.push(`-DVulkan_GLSLC_EXECUTABLE=${glslc}`);
  return { cmakeArgs };
}

/** The same for any platform, or what this machine lacks to build for it. */
export async function findToolchainFor(
  platform: string,
  dataFolder: string,
  env: Variables,
): Promise<Toolchain | { problem: string }> {
  const own = await findToolchain(dataFolder);
  return toolchainFor(platform, {
    own,
    folder: join(toolSafePath(dataFolder), 'tools', 'cross'),
    env,
  });
}
