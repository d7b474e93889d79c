import { existsSync } from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { definedIn } from '../../core/devices/cpu-baseline.ts';
import { LabError } from '../../core/errors.ts';
import type { Variables } from '../../core/variables.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { keyOf } from '../cache/lru-folders.ts';
import type { Toolchain } from './toolchain.ts';

export interface CrossSite {
  /** This machine's toolchain, whose headers and glslc serve every platform. */
  own: Toolchain;
  /** Where the headers and stub loaders of other platforms are kept. */
  folder: string;
  env: Variables;
}

/** How to link a library that stands in for a platform's Vulkan loader. */
export interface LoaderRecipe {
  /** The linker's flags, which name what it writes. */
  flags: string[];
  /** The file among those that programs are linked against. */
  library: string;
  /** The name under which the linker looks for it again, for a program that needs it indirectly. */
  soname?: string;
}

export interface StubLoader extends LoaderRecipe {
  compiler: string;
}

interface VulkanFilesRequest extends CrossSite {
  platform: string;
  loader: StubLoader | null;
}

/** A function of Vulkan itself. An extension's ends in the capitals of its author. */
const CORE_FUNCTION = /VKAPI_CALL (vk\w+)(?<![A-Z]{2})\(/g;

/** The stub under its soname. Its own folder is on a bundle's search path, and this one is not. */
const LINK_ONLY = 'link-only';

/**
 * Gives CMake what a build for another platform needs of Vulkan. The headers are copied away from
 * this machine's C library, which lies beside them. The loader is a stub, since a program needs
 * only its names until it runs on a host that has the real one.
 */
export async function crossVulkanFiles(
  request: VulkanFilesRequest,
): Promise<{ args: string[] } | { problem: string }> {
  const vulkan = folderWith('vulkan/vulkan_core.h', request);
  const spirv = folderWith('spirv/unified1/spirv.h', request);
  if (!vulkan || !spirv) {
    return { problem: 'The Vulkan and SPIR-V headers are missing. `vklab setup` installs them.' };
  }
  const { platform, loader, folder } = request;
  const core = await readFile(join(vulkan, 'vulkan', 'vulkan_core.h'), 'utf8');
  const files = join(folder, `${platform}-${keyOf(core, spirv, loader)}`);
  const fill = async (staging: string): Promise<void> => {
    const headers = [
      [vulkan, 'vulkan'],
      [vulkan, 'vk_video'],
      [spirv, 'spirv'],
    ] as const;
    for (const [parent, name] of headers.filter((path) => existsSync(join(...path)))) {
      await cp(join(parent, name), join(staging, 'include', name), { recursive: true });
    }
    if (loader) await linkStub(loader, core, staging, request.env);
  };
  if (!existsSync(files)) await makeAtomically(files, fill);
  const include = join(files, 'include');
  return {
    args: [
      `-DVulkan_INCLUDE_DIR=${include}`,
      `-DGGML_VULKAN_SPIRV_INCLUDE_DIR=${include}`,
      `-DSPIRV_INCLUDE_DIR=${join(include, 'spirv', 'unified1')}`,
      ...(loader ? [`-DVulkan_LIBRARY=${join(files, loader.library)}`] : []),
      ...(loader?.soname
        ? [`-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,${join(files, LINK_ONLY)}`]
        : []),
    ],
  };
}

/** Looks where this machine's own builds do. */
function folderWith(header: string, { own, env }: VulkanFilesRequest): string | undefined {
  const unpacked = definedIn(own.cmakeArgs, 'CMAKE_PREFIX_PATH');
  const prefixes = [unpacked, env.VULKAN_SDK, '/usr/local', '/usr', '/opt/homebrew'];
  return [
    definedIn(own.cmakeArgs, 'Vulkan_INCLUDE_DIR'),
    ...prefixes.map((prefix) => prefix && join(prefix, 'include')),
  ].find((folder) => folder && existsSync(join(folder, header)));
}

async function linkStub(
  { compiler, flags, library, soname }: StubLoader,
  header: string,
  cwd: string,
  env: Variables,
): Promise<void> {
  const functions = [...header.matchAll(CORE_FUNCTION)].map(
    ([, name]) => `void ${name}(void) {}\n`,
  );
  await writeFile(join(cwd, 'loader.c'), functions.join(''));
  const args = ['-shared', '-fPIC', 'loader.c', ...flags];
  const { failed, message } = await execa(compiler, args, { cwd, env, reject: false });
  if (failed) throw new LabError(`The cross compiler does not work: ${message}`);
  if (soname) await cp(join(cwd, library), join(cwd, LINK_ONLY, soname));
}
