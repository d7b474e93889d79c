import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { CONFIG_FILE } from '../../core/config/config.ts';
import { LabError } from '../../core/errors.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { type Machine, thisMachine } from '../setup/this-machine.ts';
import { fetchGgml } from './fetch-ggml.ts';
import { plainGit } from './git.ts';
import { editHarmlessly, plantError, SHADER } from './shader-edits.ts';

/** A git repository of real ggml. `planted` and `harmless` are each one commit on top of `base`. */
export interface SampleRepository {
  repo: string;
  base: string;
  planted: string;
  harmless: string;
}

const BRANCHES = { base: 'main', planted: 'planted', harmless: 'harmless' };

const EDITS = [
  { branch: BRANCHES.planted, edit: plantError, subject: 'Plant a wrong result in scale.comp' },
  { branch: BRANCHES.harmless, edit: editHarmlessly, subject: 'Cap the index in scale.comp' },
];

const CONFIG = { ops: { scope: 'affected' } };

/** Makes the sample the first time, and finds it after that. */
export async function prepareSample(
  dataFolder: string,
  machine: Machine = thisMachine(),
): Promise<SampleRepository> {
  const repo = join(dataFolder, 'sample');
  if (!existsSync(repo)) {
    await makeAtomically(repo, async (folder, scratch) => {
      const release = await fetchGgml(folder, scratch, machine);
      await commitSample(folder, release, machine);
    });
  }
  return { repo, ...BRANCHES };
}

async function commitSample(folder: string, release: string, { env }: Machine): Promise<void> {
  const path = join(folder, SHADER);
  if (!existsSync(path)) {
    throw new LabError(`Cannot make the sample: ggml ${release} has no ${SHADER}.`);
  }
  const shader = await readFile(path, 'utf8');
  const git = plainGit(folder, env);
  await git('init', '--template=', `--initial-branch=${BRANCHES.base}`);
  await writeFile(join(folder, CONFIG_FILE), stringify(CONFIG));
  // ggml tracks files that its own .gitignore matches.
  await git('add', '--all', '--force');
  await git('commit', '--message', `Import ggml ${release}`);
  for (const { branch, edit, subject } of EDITS) {
    await git('switch', '--create', branch);
    await writeFile(path, edit(shader));
    await git('commit', '--all', '--message', subject);
    await git('switch', BRANCHES.base);
  }
}
