import { createHash } from 'node:crypto';
import { cp, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { findOwnTools } from '../../cli/machine/toolchain.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { SHADER } from '../../cli/sample/shader-edits.ts';
import { checkRequirements } from '../../cli/setup/check-requirements.ts';
import { unpackNewer } from '../../cli/setup/newer-packages.ts';
import { thisMachine } from '../../cli/setup/this-machine.ts';
import { scratchFolder } from '../support/vklab.ts';

it("unpacks a newer release's headers, and a glslc that builds the sample's three shaders", async () => {
  const folder = await scratchFolder();
  await unpackNewer('headers', folder, thisMachine());
  await unpackNewer('glslc', folder, thisMachine());
  const checks = await checkRequirements({ dataFolder: folder, purpose: 'agent' }, process.env);
  const own = checks.filter(({ state, detail }) => state === 'found' && detail.startsWith(folder));
  expect(own.map(({ name }) => name)).toEqual(['glslc', 'Vulkan headers', 'SPIR-V headers']);

  const { repo, base, planted, harmless } = await prepareSample(dataFolder(process.env));
  const shaders = join(folder, 'shaders');
  await cp(dirname(join(repo, SHADER)), shaders, { recursive: true });
  const types = ['A_TYPE', 'D_TYPE', 'FLOAT_TYPE'];
  const flags = ['-O', '--target-env=vulkan1.2', ...types.map((name) => `-D${name}=float`)];
  const modules = new Set();
  for (const ref of [base, planted, harmless]) {
    const source = await execa('git', ['show', `${ref}:${SHADER}`], { cwd: repo });
    await writeFile(join(shaders, 'scale.comp'), source.stdout);
    const { stdout } = await execa(findOwnTools(folder).glslc, [...flags, '-o-', 'scale.comp'], {
      cwd: shaders,
      encoding: 'buffer',
    });
    modules.add(createHash('sha256').update(stdout).digest('hex'));
  }
  expect(modules.size).toBe(3);
});
