import { join } from 'node:path';
import { execa } from 'execa';
import { GLSLC_EXTENSIONS } from '../../core/devices/capabilities.ts';
import { LabError } from '../../core/errors.ts';
import type { Variables } from '../../core/protocol/job.ts';

const TIME_LIMIT_MS = 60_000;

export function executableName(name: string): string {
  return process.platform === 'win32' ? `${name}.exe` : name;
}

/** The compiler and the glslc that CMake will choose, given these arguments and variables. */
export function chosenTools(
  cmakeArgs: string[],
  env: Variables,
): { compiler: string; glslc: string } {
  const defined = (name: string): string | undefined => {
    const definition = new RegExp(`^-D${name}(:\\w+)?=`);
    return cmakeArgs.findLast((arg) => definition.test(arg))?.replace(definition, '');
  };
  const fromSdk = env.VULKAN_SDK && join(env.VULKAN_SDK, 'bin', 'glslc');
  return {
    compiler: defined('CMAKE_CXX_COMPILER') || env.CXX || 'c++',
    glslc: defined('Vulkan_GLSLC_EXECUTABLE') || fromSdk || 'glslc',
  };
}

/** The tools of a build with their versions. When they change, nothing built before is reused. */
export async function identifyTools(
  cmakeArgs: string[],
  env: Variables,
): Promise<Record<string, string | null>> {
  const { compiler, glslc } = chosenTools(cmakeArgs, env);
  const tools = ['cmake', 'ninja', env.CC || 'cc', compiler, glslc];
  const versions = Object.fromEntries(
    await Promise.all(tools.map(async (tool) => [tool, await versionOf(tool, env)] as const)),
  );
  // CMake may find a compiler or glslc in more places, and says so itself when it finds none.
  const missing = ['cmake', 'ninja'].find((tool) => versions[tool] === null);
  if (missing) throw new LabError(`This machine has no ${missing}. \`vklab setup\` installs it.`);
  return versions;
}

/** The first line of a tool's `--version`, or null when the tool can't be run. */
export async function versionOf(tool: string, env: Variables): Promise<string | null> {
  const { failed, stdout } = await execa(tool, ['--version'], options(env));
  return failed ? null : (stdout.split('\n')[0]?.trim() ?? null);
}

/** Which of ggml's optional GLSL extensions this glslc knows. None when it can't be run. */
export async function glslcExtensions(glslc: string, env: Variables): Promise<string[]> {
  // An unknown extension that is only enabled, not required, gets a warning: one run tries all.
  const shader = [
    '#version 450',
    ...GLSLC_EXTENSIONS.map((extension) => `#extension ${extension} : enable`),
    'void main() {}',
  ].join('\n');
  const args = ['-fshader-stage=compute', '--target-env=vulkan1.3', '-S', '-o', '-', '-'];
  const { failed, stderr } = await execa(glslc, args, { ...options(env), input: shader });
  if (failed) return [];
  const unknown = [...stderr.matchAll(/extension not supported: (\w+)/g)].map(([, name]) => name);
  return GLSLC_EXTENSIONS.filter((extension) => !unknown.includes(extension));
}

function options(env: Variables) {
  return { env, extendEnv: false, reject: false, timeout: TIME_LIMIT_MS } as const;
}
