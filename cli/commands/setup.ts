import type { Command } from 'commander';
import { dataFolder } from '../installation.ts';
import { describeCurrentGlslc, installCurrentGlslc } from '../setup/current-glslc.ts';
import { findLacking } from '../setup/examine.ts';
import { thisMachine } from '../setup/machine.ts';
import { purposeOption } from '../setup/purpose-option.ts';
import type { Purpose } from '../setup/requirements.ts';
import { describePlan, setUpMachine } from '../setup/set-up.ts';

interface SetupOptions {
  for: Purpose;
  dryRun?: boolean;
  currentGlslc?: boolean;
}

const EXAMPLES = `
Examples:
  vklab setup                    install what a whole lab needs
  vklab setup --for agent        only what it takes to build and run tests
  vklab setup --dry-run          say what would be installed
  vklab setup --current-glslc    also build the shaders that an old glslc leaves out`;

export function define(command: Command): void {
  command
    .addOption(purposeOption())
    .option('--dry-run', 'say what would be installed, and change nothing')
    .option('--current-glslc', 'take a current glslc from conda-forge, whatever the GPUs need')
    .addHelpText('after', EXAMPLES)
    .action(setUp);
}

async function setUp(options: SetupOptions): Promise<void> {
  const machine = thisMachine();
  const goal = { dataFolder: dataFolder(machine.env), purpose: options.for };
  if (options.dryRun) {
    const lacking = await findLacking(goal, machine.env);
    console.log(lacking.length > 0 ? describePlan(lacking, machine.env) : 'Nothing is missing.');
    if (options.currentGlslc) console.log(describeCurrentGlslc(goal.dataFolder));
    return;
  }
  if (options.currentGlslc) await installCurrentGlslc(goal.dataFolder, machine);
  await setUpMachine(goal, machine);
  machine.say('Nothing is missing.');
}
