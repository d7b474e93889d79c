import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { toolFolders } from '../machine/toolchain.ts';
import { findProgram, runProgram } from './run-program.ts';
import type { Machine } from './this-machine.ts';

/**
 * Beside spirv-headers the solver settles for an older spirv-tools, which rejects what this glslc
 * emits. So each gets a prefix of its own.
 */
const PREFIXES = {
  vulkan: ['shaderc>=2026.3', 'spirv-tools>=2026.4', 'libvulkan-headers'],
  spirv: ['spirv-headers'],
};

const CREATE = ['create', '--yes', '--quiet', '-c', 'conda-forge', '--override-channels'];

export function findMicromamba(env: NodeJS.ProcessEnv): string | null {
  return findProgram(['micromamba'], env);
}

export function hasCurrentGlslc(dataFolder: string): boolean {
  return existsSync(toolFolders(dataFolder).current);
}

export function describeCurrentGlslc(dataFolder: string): string {
  const target = toolFolders(dataFolder).current;
  return `vklab will take a current glslc and its headers from conda-forge into ${target}`;
}

/** Takes a glslc that knows every shader extension, and the headers to match. */
export async function installCurrentGlslc(
  dataFolder: string,
  { env, say }: Machine,
): Promise<void> {
  if (hasCurrentGlslc(dataFolder)) return;
  const micromamba = findMicromamba(env);
  if (!micromamba) {
    throw new InputError('A current glslc comes from conda-forge: put micromamba on the PATH.');
  }
  say(describeCurrentGlslc(dataFolder));
  await makeAtomically(toolFolders(dataFolder).current, async (folder, scratch) => {
    // The package cache goes with the scratch folder.
    const contained = { ...env, MAMBA_ROOT_PREFIX: join(scratch, 'mamba') };
    for (const [name, packages] of Object.entries(PREFIXES)) {
      const prefix = ['--prefix', join(folder, name)];
      await runProgram(micromamba, [...CREATE, ...prefix, ...packages], { env: contained });
    }
  });
}
