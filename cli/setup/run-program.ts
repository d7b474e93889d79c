import { execa, type Options } from 'execa';
import { quote } from 'shlex';
import which from 'which';
import { LabError } from '../../core/errors.ts';

const LINES_SHOWN = 12;

export type ProgramOptions = Pick<Options, 'cwd' | 'env'>;

export interface SetupProgramResult {
  ok: boolean;
  stdout: string;
  /** Why it failed, in its own words. */
  complaint: string;
}

/** Ctrl-C ended a step. Unlike a failure, it is no reason to try another way. */
export class Interrupted extends LabError {}

/** The path of the first of these programs that is on the PATH. */
export function findProgram(names: string[], env: NodeJS.ProcessEnv): string | null {
  const paths = names.map((name) => which.sync(name, { path: env.PATH, nothrow: true }));
  return paths.find((path) => path !== null) ?? null;
}

/** Runs a program that has no input to wait for. `env` is its whole environment. */
export async function tryProgram(
  file: string,
  args: string[],
  options: ProgramOptions,
): Promise<SetupProgramResult> {
  const result = await execa(file, args, {
    ...options,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
  if (result.signal === 'SIGINT') throw new Interrupted('Stopped by SIGINT.');
  const said = result.stderr || result.stdout || result.shortMessage || '';
  return {
    ok: !result.failed,
    stdout: result.stdout,
    complaint: said.split('\n').slice(-LINES_SHOWN).join('\n'),
  };
}

export async function runProgram(
  file: string,
  args: string[],
  options: ProgramOptions,
): Promise<string> {
  const { ok, stdout, complaint } = await tryProgram(file, args, options);
  if (!ok) throw new LabError(`\`${commandLine([file, ...args])}\` failed:\n${complaint}`);
  return stdout;
}

export function commandLine(words: string[]): string {
  return words.map(quote).join(' ');
}
