import { execa } from 'execa';
import { LabError } from '../../../core/errors.ts';
import type { Variables } from '../../../core/variables.ts';

export interface GitContext {
  gitFolder: string;
  env: Variables;
  signal: AbortSignal;
  /** Where the command runs, for one that reads the working tree. */
  cwd?: string;
  /** The exit codes that are no failure, if not 0 alone. */
  successCodes?: number[];
}

type Input = { input: string } | { inputFile: string };

const SETTINGS = {
  // Git for Windows knows this name too, and refuses Node's own for the null device.
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_COUNT: '1',
  GIT_CONFIG_KEY_0: 'core.longpaths',
  GIT_CONFIG_VALUE_0: 'true',
};

/** Runs git on one of the agent's repositories, untouched by the settings of the machine's user. */
export async function git(context: GitContext, args: string[], input?: Input): Promise<string> {
  const { gitFolder, env, signal, cwd, successCodes = [0] } = context;
  const {
    exitCode = -1,
    stdout,
    stderr,
    shortMessage,
  } = await execa('git', args, {
    ...input,
    cwd,
    env: { ...env, ...SETTINGS, GIT_DIR: gitFolder },
    extendEnv: false,
    cancelSignal: signal,
    reject: false,
  });
  signal.throwIfAborted();
  if (!successCodes.includes(exitCode))
    throw new LabError(`git ${args[0]} failed: ${stderr || shortMessage}`);
  return stdout;
}
