/** How to link a library that stands in for a platform's Vulkan loader. */
interface LoaderRecipe {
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

/** A cross compiler that was found. The NDK needs no stub, since it has one of its own. */
export interface CrossCompilers {
  args: string[];
  loader: StubLoader | null;
}

export interface GccTarget {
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

export const GCC_TARGETS: Record<string, GccTarget> = {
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
export const NDK_ABIS: Record<string, string> = {
  'android-arm64': 'arm64-v8a',
  'android-x64': 'x86_64',
};
