import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import which from 'which';
import { GLSLC_EXTENSIONS } from '../../core/devices/capabilities.ts';
import { definedIn } from '../../core/devices/cpu-baseline.ts';
import { LabError } from '../../core/errors.ts';
import { BUILD_RULES_VERSION } from '../../core/protocol/build.ts';
import type { Variables } from '../../core/variables.ts';
import { makeTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import { keyOf, remove } from '../cache/lru-folders.ts';
import { collectOutput } from '../platforms/process.ts';
import type { Transport } from '../transports/transport.ts';

/** How CMake is to build on this machine. */
export interface Toolchain {
  /** Passed to every CMake configure: the probe's and the tested project's. */
  cmakeArgs: string[];
  /** What it builds for, such as `linux-arm64`. Left out where that is this machine. */
  platform?: string;
}

const TIME_LIMIT_MS = 60_000;
const MAX_LINES = 200;

/** The compiler and the glslc that CMake will choose, given these arguments and variables. */
export function chosenTools(
  cmakeArgs: string[],
  env: Variables,
): { compiler: string; glslc: string } {
  const fromSdk = env.VULKAN_SDK && join(env.VULKAN_SDK, 'bin', 'glslc');
  return {
    compiler: definedIn(cmakeArgs, 'CMAKE_CXX_COMPILER') || env.CXX || 'c++',
    glslc: definedIn(cmakeArgs, 'Vulkan_GLSLC_EXECUTABLE') || fromSdk || 'glslc',
  };
}

/** The tools of a build with their versions. When they change, nothing built before is reused. */
export async function identifyTools(
  cmakeArgs: string[],
  transport: Transport,
): Promise<Record<string, string | null>> {
  const { env } = transport;
  const { compiler, glslc } = chosenTools(cmakeArgs, env);
  const tools = ['cmake', 'ninja', env.CC || 'cc', compiler, glslc];
  const versions = Object.fromEntries(
    await Promise.all(tools.map(async (tool) => [tool, await versionOf(tool, transport)] as const)),
  );
  // CMake may find a compiler or glslc in more places, and says so itself when it finds none.
  const missing = ['cmake', 'ninja'].find((tool) => versions[tool] === null);
  if (missing) throw new LabError(`This machine has no ${missing}. \`vklab setup\` installs it.`);
  return versions;
}

/** A hash of what affects a build but does not show in the tools' versions. */
export async function identifyDetails(cmakeArgs: string[], transport: Transport): Promise<string> {
  const { env } = transport;
  const include =
    definedIn(cmakeArgs, 'Vulkan_INCLUDE_DIR') ?? join(env.VULKAN_SDK ?? '/usr', 'include');
  const ndkFile = definedIn(cmakeArgs, 'CMAKE_TOOLCHAIN_FILE');
  const read = (...path: string[]): Promise<string> =>
    readFile(join(...path), 'utf8').catch(() => '');
  const details = await Promise.all([
    // ggml omits the features that these headers lack. A package's files keep their old times, so Ninja
    // would not notice an upgrade.
    read(include, 'vulkan', 'vulkan_core.h'),
    // An NDK brings its own compilers.
    ndkFile && read(ndkFile, '..', '..', '..', 'source.properties'),
    // The later lines name its glslang and SPIRV-Tools, which are upgraded apart from it.
    ask(transport, chosenTools(cmakeArgs, env).glslc, ['--version']),
  ]);
  return keyOf(BUILD_RULES_VERSION, details);
}

/** The first line of a tool's `--version`, or null when the tool can't be run. */
export async function versionOf(tool: string, transport: Transport): Promise<string | null> {
  const answer = await ask(transport, tool, ['--version']);
  return answer && (answer.stdout[0] ?? '').trim();
}

/** Which of ggml's optional GLSL extensions this glslc knows. None when it can't be run. */
export async function glslcExtensions(glslc: string, transport: Transport): Promise<string[]> {
  // An unknown extension that is only enabled, not required, gets a warning: one run tries all.
  const shader = [
    '#version 450',
    ...GLSLC_EXTENSIONS.map((extension) => `#extension ${extension} : enable`),
    'void main() {}',
  ].join('\n');
  const folder = await makeTemporaryFolder('glslc');
  try {
    await writeFile(join(folder, 'extensions.comp'), shader);
    const file = join(await transport.push(folder), 'extensions.comp');
    const answer = await ask(transport, glslc, ['--target-env=vulkan1.3', '-S', '-o', '-', file]);
    if (!answer) return [];
    const unknown = answer.stderr.map((line) => /extension not supported: (\w+)/.exec(line)?.[1]);
    return GLSLC_EXTENSIONS.filter((extension) => !unknown.includes(extension));
  } finally {
    await remove(folder);
  }
}

/** The first lines that a tool prints, or null when it fails. */
async function ask(
  transport: Transport,
  file: string,
  args: string[],
): Promise<Record<'stdout' | 'stderr', string[]> | null> {
  // Windows throws for a program that is not there, where other systems give an exit code.
  if (transport.os === 'win32' && !(await which(file, { nothrow: true }))) return null;
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  const output = await collectOutput(transport, { file, args, signal }, MAX_LINES);
  return output.code === 0 ? output : null;
}
