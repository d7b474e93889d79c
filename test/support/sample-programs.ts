import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readBundle } from '../../agent/bundles/bundle.ts';
import { dataFolder } from '../../cli/installation.ts';
import { agentFolder } from '../../cli/machine/folders.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { platformOf } from '../../core/devices/platform.ts';
import { git } from './git.ts';
import { vklab } from './vklab.ts';

/** The agent's latest bundle of a tree, for this machine. */
export async function bundleOf(tree: string) {
  const parent = join(agentFolder(process.env), 'bundles');
  const names = await readdir(parent).catch(() => []);
  const bundles = await Promise.all(names.map((name) => readBundle(join(parent, name))));
  const platform = platformOf({ os: process.platform, arch: process.arch });
  return bundles.find((bundle) => bundle?.tree === tree && bundle.platform === platform);
}

/** The test program of one branch of the sample. It is built unless the data folder has it. */
export async function sampleProgram(branch: 'base' | 'planted') {
  const sample = await prepareSample(dataFolder(process.env));
  const tree = await git(sample.repo, 'rev-parse', `${sample[branch]}^{tree}`);
  if (!(await bundleOf(tree))) await vklab(['start', '--suite', 'ops', '-o', 'SCALE']);
  return join((await bundleOf(tree)).bin, 'test-backend-ops');
}
