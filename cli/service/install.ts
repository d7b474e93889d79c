import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { dataFolder, installation } from '../installation.ts';
import { readToken } from '../lab-address.ts';
import { commandLine } from '../setup/run-program.ts';
import type { Machine } from '../setup/this-machine.ts';
import {
  readSettings,
  type ServiceFiles,
  type ServiceSettings,
  variablesToKeep,
  writeSettings,
} from './files.ts';
import { tryService } from './launch.ts';
import type { ServiceScope, ServiceStep, ServiceUnit } from './systems/service-unit.ts';
import { chooseScope, takeSteps, unitOf } from './units.ts';

/** What is left out stays as an earlier installation had it. */
export interface ServiceRequest {
  url: string | undefined;
  scope: ServiceScope | undefined;
  args: string[];
}

/** Installs or updates the service. If the new agent can't join, an earlier one runs on. */
export async function installService(
  files: ServiceFiles,
  wanted: ServiceRequest,
  machine: Machine,
  signal: AbortSignal,
): Promise<void> {
  const earlier = await readSettings(files.settings);
  const url = wanted.url ?? earlier?.url;
  if (!url) throw new InputError("Give the lab's address with --url or in VKLAB_URL.");
  const scope = chooseScope(wanted.scope ?? earlier?.scope, machine);
  if (earlier && earlier.scope !== scope) {
    throw new InputError(`${files.name} is a ${earlier.scope} service. Uninstall it first.`);
  }
  const unit = unitOf(files, scope, machine);
  const settings = {
    scope,
    url,
    args: wanted.args.length > 0 ? wanted.args : (earlier?.args ?? []),
    env: { ...earlier?.env, ...variablesToKeep(machine.env) },
    log: unit.journal ? null : files.log,
  };

  await mkdir(dataFolder(machine.env), { recursive: true });
  if (earlier) await takeSteps(tolerant(unit.stop), scope, machine);
  try {
    await join(settings, machine, signal);
  } catch (error) {
    if (earlier) await takeSteps(tolerant(unit.start), scope, machine);
    throw error;
  }
  await saveFiles(files, settings, unit);
  await takeSteps(unit.install, scope, machine).catch(async (error: unknown) => {
    if (earlier) throw error;
    await remove(files, tolerant(unit.remove), scope, machine);
    const byHand = `node "${installation.agentFile}" agent --url ${url}`;
    throw new LabError(`${messageOf(error)}\nThe agent is enrolled, and runs with \`${byHand}\`.`);
  });
  machine.say(`${files.name} is installed as a ${scope} service, and has joined ${url}.`);
  if (settings.args.length > 0) machine.say(`  Options  ${commandLine(settings.args)}`);
  machine.say(`  Log      ${unit.journal ?? files.log}`);
  machine.say(`  Remove   node "${files.program}" service uninstall --service ${files.name}`);
}

export async function uninstallService(files: ServiceFiles, machine: Machine): Promise<void> {
  const settings = await readSettings(files.settings);
  if (!settings) throw new InputError(`No service is installed from ${files.folder}.`);
  const { scope, env } = settings;
  const unit = unitOf(files, scope, machine);
  await remove(files, [...tolerant(unit.stop), ...unit.remove], scope, machine);
  machine.say(`${files.name} is removed. Its credential and builds stay in ${env.VKLAB_DATA_DIR}.`);
}

async function remove(
  files: ServiceFiles,
  steps: ServiceStep[],
  scope: ServiceScope,
  machine: Machine,
): Promise<void> {
  await takeSteps(steps, scope, machine);
  // Windows keeps the log locked until the agent has ended.
  await rm(files.folder, { recursive: true, force: true, maxRetries: 10 });
}

/** The service may have ended, or its installation may have stopped halfway. */
function tolerant(steps: ServiceStep[]): ServiceStep[] {
  return steps.map((step) => ({ ...step, ifItFails: 'Going on without that.' }));
}

async function join(
  settings: ServiceSettings,
  machine: Machine,
  signal: AbortSignal,
): Promise<void> {
  const token = readToken(machine.env.VKLAB_JOIN_TOKEN, 'VKLAB_JOIN_TOKEN');
  machine.say('Trying the agent. Its first start can take a minute.');
  const code = await tryService(settings, token, signal);
  if (code === EXIT_CODES.pass) return;
  const problem = 'The agent could not join, so nothing was installed.';
  if (code === EXIT_CODES.badInput) throw new InputError(problem);
  const doctor = `node "${installation.agentFile}" doctor`;
  throw new LabError(`${problem} \`${doctor}\` says what this machine lacks.`);
}

async function saveFiles(
  files: ServiceFiles,
  settings: ServiceSettings,
  unit: ServiceUnit,
): Promise<void> {
  await mkdir(files.folder, { recursive: true, mode: 0o700 });
  // Not copied, since the service's own file may be the one that runs now.
  await writeFile(files.program, await readFile(installation.agentFile), { flush: true });
  const byteOrderMark = unit.encoding ? '\ufeff' : '';
  await writeFile(files.stagedUnit, byteOrderMark + unit.text, unit.encoding);
  await writeSettings(files.settings, settings);
}
