import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Run } from '../../core/protocol/run.ts';
import { UnreachableError } from '../client/connection.ts';
import { labFromEnvironment, localLab, namedLab } from '../client/environment.ts';
import type { LabClient } from '../client/lab-client.ts';
import { FolderTakenError, lockFolder } from '../folder-lock.ts';
import { dataFolder } from '../installation.ts';
import { interruption } from '../interruption.ts';
import { settingsWith } from '../lab/settings.ts';
import { followRun } from '../runs/follow.ts';
import { addRunOptions, type RunChoices, type RunFlags, readRunChoices } from '../runs/options.ts';
import { exitCodeOf, preparePrinting } from '../runs/report.ts';
import { submitRun } from '../runs/submit.ts';
import { saveShadersOfRun } from '../saved-shaders.ts';
import { resolveSource, type Source } from '../source/source.ts';

const TURN_POLL_MS = 500;

const EXAMPLES = `
The lab is the one at VKLAB_URL (with VKLAB_TOKEN), else the one that is up on this machine's data
folder, else one that is started for this run. Exit codes: 0 pass, 1 regression, 2 bad input,
3 unjudged.

Examples:
  vklab run --scope affected              the working tree against where it left the default branch
  vklab run --base master --head fix -o MUL_MAT
  vklab run --repo https://github.com/ggml-org/llama.cpp --pr 12345 --markdown
  vklab run --suite timing -o MUL_MAT -p q4_K --csv timings.csv
  vklab run --patch fix.patch --json
  vklab run --base HEAD --head HEAD --head-env GGML_VK_DISABLE_COOPMAT=1`;

export function define(command: Command): void {
  addRunOptions(command);
  command.addHelpText('after', EXAMPLES).action(judge);
}

async function judge(flags: RunFlags): Promise<void> {
  const choices = readRunChoices(flags);
  const printRun = preparePrinting(flags);
  const named = namedLab(process.env);
  const folder = dataFolder(process.env);
  const signal = interruption();
  const source = await resolveSource(flags, { cwd: process.cwd(), dataFolder: folder, signal });
  try {
    const lab = named ?? (await findLabOrTakeFolder(folder, signal));
    const run = lab
      ? await judgeIn(lab, source, choices, signal)
      : await judgeEmbedded(folder, source, choices, signal);
    printRun(run);
    process.exitCode = exitCodeOf(run);
  } finally {
    await source.scratch.remove();
  }
}

/** The lab that is up on the folder, or null once the folder is this process's to start one in. */
async function findLabOrTakeFolder(folder: string, signal: AbortSignal): Promise<LabClient | null> {
  for (let round = 0; ; round++) {
    signal.throwIfAborted();
    if (await takeFolder(folder)) return null;
    const lab = await localLab(process.env);
    if (lab) return lab;
    // Its lab is still starting, or is another run's and will end with that.
    if (round === 0) console.error(`Waiting for the other vklab that is using ${folder}`);
    await delay(TURN_POLL_MS);
  }
}

async function takeFolder(folder: string): Promise<boolean> {
  try {
    await lockFolder(folder, 'lab');
    return true;
  } catch (error) {
    if (error instanceof FolderTakenError) return false;
    throw error;
  }
}

async function judgeIn(
  lab: LabClient,
  source: Source,
  choices: RunChoices,
  signal: AbortSignal,
): Promise<Run> {
  const { id } = await submitRun(lab, source, choices, signal);
  const findLab = async (): Promise<LabClient> => {
    const found = await labFromEnvironment(process.env);
    if (found) return found;
    throw new UnreachableError(`The lab at ${lab.url} has stopped.`);
  };
  const run = await followRun(findLab, id, signal);
  await saveShadersOfRun(run, lab, choices);
  return run;
}

async function judgeEmbedded(
  dataFolder: string,
  source: Source,
  choices: RunChoices,
  signal: AbortSignal,
): Promise<Run> {
  const settings = settingsWith({ host: '127.0.0.1', port: 0 }, process.env);
  const options = { ...settings, dataFolder, unlisted: true };
  console.error(`Starting a lab in ${dataFolder}`);
  // Loaded only now: a run in another lab has no use for the server's libraries.
  const { withEmbeddedLab } = await import('../lab/embedded.ts');
  return withEmbeddedLab(options, signal, (lab) => lab.judge(source, choices));
}
