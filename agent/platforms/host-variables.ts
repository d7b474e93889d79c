import type { Variables } from '../../core/variables.ts';

/** What programs need to start, to find a compiler and to reach a GPU. */
const SYSTEM =
  /^(PATH|HOME|USER|TMPDIR|TEMP|TMP|DISPLAY|WAYLAND_DISPLAY|LD_LIBRARY_PATH|CC|CXX|VULKAN_SDK|ANDROID_NDK_HOME|XDG_\w+)$/i;

/** The same on Windows, where CMake reads the CPU from a variable, and with MSVC. */
const WINDOWS =
  /^(PATHEXT|COMSPEC|OS|WINDIR|SYSTEM(ROOT|DRIVE)|USERPROFILE|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*|W6432)|PROCESSOR_\w+|NUMBER_OF_PROCESSORS|INCLUDE|LIB|LIBPATH)$/;

const MACOS = /^(DYLD_(FALLBACK_)?LIBRARY_PATH|SDKROOT|DEVELOPER_DIR|MACOSX_DEPLOYMENT_TARGET)$/;

/** The settings of ggml, the Vulkan loader and the drivers, which can change a result. */
export const GPU_SETTING = /^(GGML|VK|MESA|RADV|ANV|INTEL|TU|NVK|MVK|LP|GALLIVM|__GL|__EGL|__NV)_/;

/** The part of an agent's environment that tested code may see. */
export function hostVariables(env: NodeJS.ProcessEnv): Variables {
  const needed = [SYSTEM, WINDOWS, MACOS, GPU_SETTING];
  return definedVariables(env, (name) => needed.some((pattern) => pattern.test(name)));
}

/** All but vklab's own settings, for a person who runs their own binary in their own shell. */
export function shellVariables(env: NodeJS.ProcessEnv): Variables {
  return definedVariables(env, (name) => !name.startsWith('VKLAB_'));
}

function definedVariables(env: NodeJS.ProcessEnv, keep: (name: string) => boolean): Variables {
  return Object.fromEntries(
    Object.entries(env).flatMap(([written, value]) => {
      // Windows writes `Path` and ignores case, which a copy of its variables would not.
      const name = process.platform === 'win32' ? written.toUpperCase() : written;
      return value !== undefined && keep(name) ? [[name, value]] : [];
    }),
  );
}
