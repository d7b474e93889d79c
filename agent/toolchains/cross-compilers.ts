import { existsSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { platformOf } from '../../core/devices/platform.ts';
import type { Variables } from '../../core/variables.ts';
import {
  type CrossSite,
  crossVulkanFiles,
  type LoaderRecipe,
  type StubLoader,
} from './cross-vulkan-files.ts';
import type { Toolchain } from './toolchain.ts';

/** A cross compiler that was found. The NDK needs no stub, since it has one of its own. */
interface CrossCompilers {
  args: string[];
  loader: StubLoader | null;
}

interface GccTarget {
  c: string;
  cxx: string;
  /** Debian's and Ubuntu's package. */
  apt: string;
  args: string[];
  loader: LoaderRecipe;
}

function linux(processor: string): GccTarget {
  const triple = `${processor}-linux-gnu`;
  return {
    c: `${triple}-gcc`,
    cxx: `${triple}-g++`,
    apt: `g++-${triple.replace('_', '-')}`,
    args: ['-DCMAKE_SYSTEM_NAME=Linux', `-DCMAKE_SYSTEM_PROCESSOR=${processor}`],
    loader: {
      flags: ['-o', 'libvulkan.so', '-Wl,-soname,libvulkan.so.1'],
      library: 'libvulkan.so',
      soname: 'libvulkan.so.1',
    },
  };
}

const GCC_TARGETS: Record<string, GccTarget> = {
  'linux-arm64': linux('aarch64'),
  'linux-x64': linux('x86_64'),
  'win32-x64': {
    // MinGW's other model of threads has no std::thread.
    c: 'x86_64-w64-mingw32-gcc-posix',
    cxx: 'x86_64-w64-mingw32-g++-posix',
    apt: 'g++-mingw-w64-x86-64-posix',
    args: [
      '-DCMAKE_SYSTEM_NAME=Windows',
      '-DCMAKE_SYSTEM_PROCESSOR=AMD64',
      // Windows has none of MinGW's own libraries.
      ...['EXE', 'SHARED', 'MODULE'].map((kind) => `-DCMAKE_${kind}_LINKER_FLAGS=-static`),
    ],
    loader: {
      flags: ['-o', 'vulkan-1.dll', '-Wl,--out-implib,libvulkan-1.a'],
      library: 'libvulkan-1.a',
    },
  },
};

/** The second is the emulator's. */
const NDK_ABIS: Record<string, string> = {
  'android-arm64': 'arm64-v8a',
  'android-x64': 'x86_64',
};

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

  const vulkan = await crossVulkanFiles({ ...site, platform, loader: compilers.loader });
  if ('problem' in vulkan) return vulkan;
  // A board or a phone may have no OpenMP library, and only the CPU's reference results use it.
  const cmakeArgs = [...site.own.cmakeArgs, ...compilers.args, ...vulkan.args, '-DGGML_OPENMP=OFF'];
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
