import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { AgentContext } from '../../agent/context.ts';
import { DEFAULT_LIMITS } from '../../agent/sandbox/limits.ts';
import type { Containment } from '../../agent/sandbox/task-isolation.ts';
import { sandboxProblem } from '../../agent/sandbox-self-test.ts';
import { grouped } from '../../core/text-format.ts';
import { dataFolder } from '../installation.ts';
import { agentFolder } from '../machine/folders.ts';
import { toolFolders } from '../machine/toolchain.ts';

export interface SandboxFlags {
  allowUnsandboxed?: true;
  sandboxRead?: string[];
  sandboxMinutes: number;
  sandboxMemory: number;
  sandboxProcesses: number;
  sandboxFileSize: number;
  sandboxOutput: number;
}

/** The longest that a timer can wait, and far more than any limit needs. */
const MAX_MINUTES = 35_000;
const MAX_AMOUNT = 2 ** 30;

/** The variables that choose a driver by the path of its manifest, or an SDK by its folder. */
const PATH_VARIABLES = ['VK_DRIVER_FILES', 'VK_ICD_FILENAMES', 'VK_ADD_DRIVER_FILES', 'VULKAN_SDK'];

/** Each setting has a variable too, which also reaches the agent that `vklab up` starts. */
export function addSandboxOptions(command: Command): void {
  const { minutes, memoryMib, processes, fileMib, outputMib } = DEFAULT_LIMITS;
  const setting = (name: string, unit: string, description: string): Option =>
    new Option(`--sandbox-${name} <${unit}>`, description).env(
      `VKLAB_SANDBOX_${name.toUpperCase().replace('-', '_')}`,
    );
  const limit = (option: Option, usual: number, max = MAX_AMOUNT): Option =>
    option.argParser((text) => wholeNumber(text, max)).default(usual);
  command
    .option('--allow-unsandboxed', 'run untrusted code even if there is no sandbox')
    .addOption(setting('read', 'paths', 'more tools or drivers for it to see').argParser(addPaths))
    .addOption(
      limit(setting('minutes', 'number', "an untrusted task's time"), minutes, MAX_MINUTES),
    )
    .addOption(
      limit(setting('memory', 'MiB', 'its memory'), memoryMib).default(
        memoryMib,
        "3/4 of this machine's",
      ),
    )
    .addOption(limit(setting('processes', 'number', 'its processes and threads'), processes))
    .addOption(limit(setting('file-size', 'MiB', 'its largest file'), fileMib))
    .addOption(limit(setting('output', 'MiB', 'all that it prints'), outputMib));
}

/** Tries the sandbox. There is no `containment` if this machine must not run untrusted code. */
export async function chooseContainment(
  context: AgentContext,
  flags: SandboxFlags,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<{ containment?: Containment; problem: string | null }> {
  const data = dataFolder(env);
  const named = PATH_VARIABLES.flatMap((name) => pathsIn(env[name] ?? ''));
  const sandbox: Containment = {
    work: 'sandboxed',
    limits: {
      minutes: flags.sandboxMinutes,
      memoryMib: flags.sandboxMemory,
      processes: flags.sandboxProcesses,
      fileMib: flags.sandboxFileSize,
      outputMib: flags.sandboxOutput,
    },
    readable: [...Object.values(toolFolders(data)), ...named, ...(flags.sandboxRead ?? [])],
    hidden: [homedir(), data, agentFolder(env)],
  };
  const problem = await sandboxProblem(context, sandbox, signal);
  if (problem === null) return { containment: sandbox, problem };
  if (!flags.allowUnsandboxed) return { problem };
  return { containment: { ...sandbox, work: 'unsandboxed' }, problem };
}

function wholeNumber(text: string, max: number): number {
  const number = Number(text);
  if (Number.isInteger(number) && number >= 1 && number <= max) return number;
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${grouped(max)}.`);
}

function pathsIn(list: string): string[] {
  return list.split(delimiter).flatMap((path) => (path.trim() ? resolve(path.trim()) : []));
}

function addPaths(list: string, earlier: string[] = []): string[] {
  const paths = pathsIn(list);
  const wrong = paths.find((path) => !existsSync(path) || path === resolve('/'));
  if (wrong) throw new InvalidArgumentError(`${wrong} is not the place of a tool or a driver.`);
  return [...earlier, ...paths];
}
