import { InputError, LabError } from '../../core/errors.ts';
import {
  commandLine,
  findProgram,
  runProgram,
  type SetupProgramResult,
  tryProgram,
} from './run-program.ts';
import type { Machine } from './this-machine.ts';

export interface SystemPackage {
  name: string;
  /** The service that installing it would leave running. vklab starts servers of its own. */
  service?: string;
}

/** Every question that debconf, needrestart and apt-listchanges could ask takes its default. */
const UNATTENDED = [
  'DEBIAN_FRONTEND=noninteractive',
  'NEEDRESTART_MODE=l',
  'APT_LISTCHANGES_FRONTEND=none',
];

const INSTALL = [
  'install',
  '--yes',
  '--no-install-recommends',
  '--no-remove',
  '-oDpkg::Options::=--force-confdef',
  '-oDpkg::Options::=--force-confold',
  // A machine that has just booted is often busy with its own upgrades.
  '-oDPkg::Lock::Timeout=300',
];

type AsRoot = (command: string[]) => Promise<SetupProgramResult>;

/** Installs those of the packages that apt offers. The caller checks what is missing afterwards. */
export async function installPackages(packages: SystemPackage[], machine: Machine): Promise<void> {
  const names = packages.map(({ name }) => name);
  const asRoot = await becomeRoot(names, machine);
  const newServices = await unknownServices(packages, machine);

  // An unrelated source that is broken fails the update, and the other lists are still good.
  const update = await asRoot(['apt-get', 'update', '--quiet']);
  if (!update.ok) machine.say(`Carrying on, though apt-get update said:\n${update.complaint}`);

  const offered = await offeredAmong(names, machine);
  if (offered.length === 0) return;
  machine.say(`Installing ${offered.join(' ')}, which can take a few minutes`);
  const install = await asRoot(['apt-get', ...INSTALL, ...offered]);
  if (!install.ok) {
    throw new LabError(`apt could not install ${offered.join(', ')}:\n${install.complaint}`);
  }
  for (const service of newServices) {
    // Where systemd is present and not running, as in a container, nothing was started either.
    const { ok } = await asRoot(['systemctl', 'disable', '--now', service]);
    if (ok) machine.say(`Turned off the new ${service} service, which vklab does not use.`);
  }
}

async function becomeRoot(names: string[], machine: Machine): Promise<AsRoot> {
  const { env, isRoot, hasTerminal } = machine;
  if (isRoot) return (command) => tryProgram('env', [...UNATTENDED, ...command], { env });

  const install = commandLine(['apt-get', 'install', '--no-install-recommends', ...names]);
  if (!findProgram(['sudo'], env)) {
    throw new InputError(
      `Installing needs root, and there is no sudo. As root, run:\n  apt-get update; ${install}`,
    );
  }
  // sudo asks for a password on the terminal itself, whatever its standard input is.
  const flags = hasTerminal ? [] : ['-n'];
  const asRoot: AsRoot = (command) =>
    tryProgram('sudo', [...flags, 'env', ...UNATTENDED, ...command], { env });
  const { ok, complaint } = await asRoot(['true']);
  if (ok) return asRoot;
  throw new InputError(
    `Installing needs root (${complaint}). Run:\n  sudo apt-get update; sudo ${install}`,
  );
}

async function offeredAmong(names: string[], { env }: Machine): Promise<string[]> {
  const policy = await runProgram('apt-cache', ['policy', ...names], {
    env: { ...env, LC_ALL: 'C' },
  });
  const candidates = policy.matchAll(/^(\S+):\n.*\n +Candidate: (?!\(none\))/gm);
  const offered = new Set([...candidates].map(([, name]) => name));
  return names.filter((name) => offered.has(name));
}

/** A service that the machine already has is its owner's, and is never turned off. */
async function unknownServices(packages: SystemPackage[], { env }: Machine): Promise<string[]> {
  const services = packages.flatMap(({ service }) => service ?? []);
  if (services.length === 0) return [];
  const { ok, stdout } = await tryProgram('systemctl', ['list-unit-files', '--type=service'], {
    env,
  });
  return ok ? services.filter((service) => !stdout.includes(`${service}.service`)) : [];
}

export function hasApt(env: NodeJS.ProcessEnv): boolean {
  return findProgram(['apt-get'], env) !== null;
}
