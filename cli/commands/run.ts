import type { Command } from 'commander';
import { namedLab } from '../client/environment.ts';
import { dataFolder } from '../installation.ts';
import { interruption } from '../interruption.ts';
import { nightlyOption, runNight, sourceAtNight } from '../runs/nightly.ts';
import { addRunOptions, type RunFlags, readRunChoices } from '../runs/options.ts';
import { judgeAndPrint, preparePrinting } from '../runs/report.ts';
import { judgeSource, refuseSameSides } from '../runs/submit.ts';
import { asksForCompileDevices, setUpCompileDevices } from '../setup/compile-devices.ts';
import { resolveSource } from '../source/source.ts';

const EXAMPLES = `
The lab is the one at VKLAB_URL (with VKLAB_TOKEN), else the one that is up on this machine's data
folder, else one that is started for this run. Exit codes: 0 pass, 1 regression, 2 bad input,
3 unjudged.

Examples:
  vklab run --scope affected              the working tree against where it left the default branch
  vklab run --base master --head fix -o MUL_MAT
  vklab run --repo https://github.com/ggml-org/llama.cpp --pr 12345 --markdown
  vklab run --suite timing -o MUL_MAT -p q4_K --csv timings.csv
  vklab run --patch fix.patch --fail-fast --json
  vklab run --base HEAD --head HEAD --head-env GGML_VK_DISABLE_COOPMAT=1
  vklab run --nightly -o MUL_MAT          start a night now, and follow it to its culprits`;

export function define(command: Command): void {
  command.addOption(nightlyOption());
  addRunOptions(command);
  command.addHelpText('after', EXAMPLES).action(judge);
}

async function judge(flags: RunFlags & { nightly?: true }): Promise<void> {
  const choices = readRunChoices(flags);
  const printRun = preparePrinting(flags);
  const named = namedLab(process.env);
  const signal = interruption();
  const context = { cwd: process.cwd(), dataFolder: dataFolder(process.env), signal };
  const source = await resolveSource(flags.nightly ? sourceAtNight(flags) : flags, context);
  try {
    if (!flags.nightly) refuseSameSides(source, flags, choices);
    if (!named && asksForCompileDevices(choices.options)) await setUpCompileDevices();
    const isTrusted = choices.trust === 'trusted' && source.trust.trust === 'trusted';
    await judgeAndPrint({ named, signal, isTrusted }, printRun, (connection) =>
      flags.nightly
        ? runNight(connection, source, flags, choices)
        : judgeSource(connection, source, choices),
    );
  } finally {
    await source.scratch.remove();
  }
}
