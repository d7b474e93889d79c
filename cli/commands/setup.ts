import type { Command } from 'commander';
import { dataFolder } from '../installation.ts';
import { interruption } from '../interruption.ts';
import { machineLayer } from '../machine/build-tools.ts';
import { findLacking, purposeOption, type SetupGoal } from '../setup/check-requirements.ts';
import {
  describeCurrentGlslc,
  findMicromamba,
  hasCurrentGlslc,
  installCurrentGlslc,
} from '../setup/current-glslc.ts';
import {
  adviseOnGaps,
  checkGlslcSupport,
  describeGaps,
  type NewProbe,
} from '../setup/glslc-support.ts';
import { describePlan, setUpMachine } from '../setup/install-requirements.ts';
import { isTesting, type SetupPurpose } from '../setup/requirements.ts';
import { type Machine, thisMachine } from '../setup/this-machine.ts';

interface SetupOptions {
  for: SetupPurpose;
  dryRun?: boolean;
  currentGlslc?: boolean;
}

const EXAMPLES = `
Examples:
  vklab setup                    install what a whole lab needs
  vklab setup --for agent        only what it takes to build and run tests
  vklab setup --for compile      add Adreno, Intel, AMD and other compile-only devices
  vklab setup --dry-run          say what would be installed
  vklab setup --current-glslc    also build the shaders that an old glslc leaves out`;

const NOTHING_MISSING = 'Nothing is missing.';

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
  if (options.dryRun) return dryRun(goal, options, machine);

  // It brings a glslc and headers, which the system then need not have.
  if (options.currentGlslc) await installCurrentGlslc(goal.dataFolder, machine);
  await setUpMachine(goal, machine);
  if (await wantsCurrentGlslc(goal, 'keep', machine)) {
    await installCurrentGlslc(goal.dataFolder, machine);
  }
  await buildLayer(machine);
  machine.say(NOTHING_MISSING);
}

/** An agent would build it by itself, but `ops` and `compare` use it only if it is built already. */
async function buildLayer({ env, say }: Machine): Promise<void> {
  const layer = await machineLayer(env, interruption());
  if ('problem' in layer) say(`Jobs will run without the Vulkan layer: ${layer.problem}.`);
}

async function dryRun(goal: SetupGoal, options: SetupOptions, machine: Machine): Promise<void> {
  const lacking = await findLacking(goal, machine.env);
  machine.say(lacking.length > 0 ? describePlan(lacking, machine.env) : NOTHING_MISSING);
  const wanted =
    options.currentGlslc ||
    (lacking.length === 0 && (await wantsCurrentGlslc(goal, 'discard', machine)));
  if (wanted && !hasCurrentGlslc(goal.dataFolder)) {
    machine.say(describeCurrentGlslc(goal.dataFolder));
  }
}

/** A current glslc makes builds 50% slower, so it is installed only if a GPU gains shaders by it. */
async function wantsCurrentGlslc(
  { purpose }: SetupGoal,
  newProbe: NewProbe,
  { env, say }: Machine,
): Promise<boolean> {
  // The tests run on lavapipe, whatever else the machine has.
  if (isTesting(purpose)) return false;
  const gaps = describeGaps(await checkGlslcSupport(env, newProbe));
  if (gaps.length === 0) return false;
  for (const gap of gaps) say(gap);
  if (findMicromamba(env)) return true;
  say(adviseOnGaps(env));
  return false;
}
