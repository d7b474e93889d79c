import { existsSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { platformOf } from '../../../core/devices/platform.ts';
import type { Variables } from '../../../core/variables.ts';
import type { Toolchain } from '../toolchain.ts';
import { type CrossCompilers, GCC_TARGETS, type GccTarget, NDK_ABIS } from './targets.ts';
import { crossVulkanFiles, type VulkanFilesRequest } from './vulkan-files.ts';

export interface CrossSite {
  /** This machine's toolchain, whose headers and glslc serve every platform. */
  own: Toolchain;
  /** Where the headers and stub loaders of other platforms are kept. */
  folder: string;
  env: Variables;
}

/** Android 9 is the first with Vulkan 1.1, whose functions ggml links to. */
const ANDROID_API = 28;

/** The toolchain that builds on this machine for a platform, or what it lacks for that. */
export async function toolchainFor(
  platform: string,
  site: CrossSite,
): Promise<Toolchain | { problem: string }> {
  const here = platformOf({ os: process.platform, arch: process.arch });
  if (platform === here) return site.own;
  const gcc = GCC_TARGETS[platform];
  const abi = NDK_ABIS[platform];
  if (!gcc && !abi) return { problem: `vklab can't build for ${platform} on ${here}.` };
  const compilers = gcc ? await findGcc(gcc, site.env) : findNdk(String(abi), site.env);
  if ('lacks' in compilers) return { problem: `A build for ${platform} needs ${compilers.lacks}.` };

  const order: VulkanFilesRequest = { ...site, platform, loader: compilers.loader };
  const kit = await crossVulkanFiles(order);
  if ('problem' in kit) return kit;
  // A board or a phone may have no OpenMP library, and only the CPU's reference results use it.
  const cmakeArgs = [...site.own.cmakeArgs, ...compilers.args, ...kit.args, '-DGGML_OPENMP=OFF'];
  return { platform, cmakeArgs };
}

async function findGcc(
  gcc: GccTarget,
  { PATH }: Variables,
): Promise<CrossCompilers | { lacks: string }> {
  const find = (name: string): Promise<string | null> => which(name, { path: PATH, nothrow: true });
  const [c, cxx] = await Promise.all([find(gcc.c), find(gcc.cxx)]);
  if (!c || !cxx) return { lacks: `${gcc.cxx}, from the package ${gcc.apt}` };
  return {
    args: [...gcc.args, `-DCMAKE_C_COMPILER=${c}`, `-DCMAKE_CXX_COMPILER=${cxx}`],
    loader: { compiler: c, ...gcc.loader },
  };
}

function findNdk(abi: string, { ANDROID_NDK_HOME }: Variables): CrossCompilers | { lacks: string } {
  const ndk = ANDROID_NDK_HOME?.trim();
  if (!ndk) return { lacks: 'the Android NDK, with its folder in ANDROID_NDK_HOME' };
  const file = join(ndk, 'build', 'cmake', 'android.toolchain.cmake');
  if (!existsSync(file)) return { lacks: `the Android NDK, and there is no ${file}` };
  return {
    args: [
      `-DCMAKE_TOOLCHAIN_FILE=${file}`,
      `-DANDROID_ABI=${abi}`,
      `-DANDROID_PLATFORM=android-${ANDROID_API}`,
      // The NDK would look for the SPIR-V headers' package only among its own files.
      '-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=BOTH',
      '-DGGML_LLAMAFILE=OFF',
    ],
    loader: null,
  };
}
