import { devNull } from 'node:os';
import { runProgram } from '../setup/run-program.ts';

type RunGit = (...args: string[]) => Promise<string>;

const FIXED_IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'vklab'],
    [`GIT_${role}_EMAIL`, 'sample@vklab.invalid'],
    [`GIT_${role}_DATE`, '2026-01-01T00:00:00Z'],
  ]),
);

/** git without the user's identity, hooks, signing or filters: the same files give the same ids. */
export function plainGit(folder: string, { PATH }: NodeJS.ProcessEnv): RunGit {
  const env = { PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: devNull, ...FIXED_IDENTITY };
  return (...args) => runProgram('git', args, { env, cwd: folder });
}
