import { realpathSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { InputError, LabError } from '../../core/errors.ts';
import { commandLine, findProgram, tryProgram } from '../setup/run-program.ts';
import type { Machine } from '../setup/this-machine.ts';
import type { ServiceFiles } from './files.ts';
import { rcUnit } from './systems/freebsd-rc.ts';
import { launchdUnit } from './systems/launchd.ts';
import type { Service, ServiceScope, ServiceStep, ServiceUnit } from './systems/service-unit.ts';
import { systemdUnit } from './systems/systemd.ts';
import { scheduledTask } from './systems/task-scheduler.ts';

const SYSTEMS: Partial<Record<NodeJS.Platform, (service: Service) => ServiceUnit>> = {
  linux: systemdUnit,
  darwin: launchdUnit,
  freebsd: rcUnit,
  win32: scheduledTask,
};

export function chooseScope(wanted: ServiceScope | undefined, { isRoot }: Machine): ServiceScope {
  if (process.platform !== 'freebsd') return wanted ?? (isRoot ? 'system' : 'user');
  if (wanted === 'user')
    throw new InputError('FreeBSD has no services of a user. Leave --scope out.');
  return 'system';
}

/** The service as this machine's system has it. */
export function unitOf(files: ServiceFiles, scope: ServiceScope, machine: Machine): ServiceUnit {
  const describe = SYSTEMS[process.platform];
  if (!describe) throw new InputError(`vklab can't install a service on ${process.platform}.`);
  const { username, uid } = userInfo();
  return describe({
    name: files.name,
    scope,
    account: { name: username, uid, home: homedir() },
    command: [lastingNode(machine), files.program, 'service', 'run', files.settings],
    stagedUnit: files.stagedUnit,
  });
}

/** `execPath` has its links resolved, and may lie in a folder that Node's next update removes. */
function lastingNode({ env }: Machine): string {
  const onPath = findProgram(['node'], env);
  return onPath && realpathSync(onPath) === process.execPath ? onPath : process.execPath;
}

export async function takeSteps(
  steps: ServiceStep[],
  scope: ServiceScope,
  machine: Machine,
): Promise<void> {
  const prefix = scope === 'system' ? becomingRoot(machine) : [];
  for (const { command, ifItFails } of steps) {
    const [file = '', ...args] = [...prefix, ...command];
    const { ok, complaint } = await tryProgram(file, args, { env: machine.env });
    if (ok) continue;
    const failure = `\`${commandLine([file, ...args])}\` failed: ${complaint}`;
    if (!ifItFails) throw new LabError(failure);
    machine.say(`${failure}\n${ifItFails}`);
  }
}

/** On Windows it is the terminal that has to be an administrator's. */
function becomingRoot({ isRoot, hasTerminal, env }: Machine): string[] {
  if (isRoot || process.platform === 'win32') return [];
  const program = findProgram(['sudo', 'doas'], env);
  if (!program) throw new InputError('A service of the system needs root, by sudo or doas.');
  return hasTerminal ? [program] : [program, '-n'];
}
