import { execa } from 'execa';
import { GLSLC_EXTENSIONS } from '../../core/devices/capabilities.ts';
import type { Variables } from '../../core/protocol/job.ts';

const TIME_LIMIT_MS = 60_000;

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
