import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import { type ChosenTwin, MAX_TWIN_BYTES } from '../../core/layer/twin.ts';
import { addFlags } from '../../core/options/flags.ts';
import type { OptionPlace } from '../../core/options/option.ts';
import { VARIABLE_OPTIONS } from '../../core/options/variables.ts';
import { FUZZ_OPTIONS, MAX_TEST_FILE_LENGTH } from '../../core/suites/fuzz/policy.ts';
import { namesOfSuitesThat, SUITES } from '../../core/suites/registry.ts';
import { RUN_OPTIONS, refuseUnusedFlags } from '../../core/suites/run-options.ts';
import { listed } from '../../core/text-format.ts';
import { parseTwin } from '../../core/twins/parse.ts';
import { SHIPPED_NAMES, shippedTwin } from '../../core/twins/shipped.ts';
import { decodeText } from '../../filesystem/text-decoding.ts';
import { addShaderOption } from '../output/saved-shaders.ts';

const twin = { ...RUN_OPTIONS.twin, syntax: { ...RUN_OPTIONS.twin.syntax, flag: readTwin } };

const testFile = {
  ...FUZZ_OPTIONS.testFile,
  syntax: { ...FUZZ_OPTIONS.testFile.syntax, flag: readTestFile },
};

/** Gives a command that runs suites the flags that their options declare for it. */
export function addSuiteOptions(command: Command, place: OptionPlace): Command {
  const ofSuites = SUITES.map(({ options }) =>
    'testFile' in options ? { ...options, testFile } : options,
  );
  addFlags(command, place, [{ ...RUN_OPTIONS, twin }, VARIABLE_OPTIONS, ...ofSuites]);
  return addShaderOption(command);
}

export function addCsvOption(command: Command): Command {
  return command.addOption(
    new Option('--csv <file>', 'also write every timing as CSV').helpGroup('Timing:'),
  );
}

export interface TimingFlags {
  csv?: string;
  prompt?: number[];
  generate?: number[];
}

/** Refuses the flags that would silently do nothing for these suites, or for the targets' own. */
export function refuseIneffectiveFlags(flags: TimingFlags, chosen: string[] | undefined): void {
  refuseUnusedFlags(flags, chosen);
  const measuring: string[] = namesOfSuitesThat(({ kind }) => kind === 'performance');
  if (flags.csv !== undefined && chosen && !chosen.some((name) => measuring.includes(name))) {
    throw new InputError(`--csv and the like need --suite ${listed(measuring, 'or')}.`);
  }
  if ([flags.prompt, flags.generate].every((lengths) => lengths?.every((it) => it === 0))) {
    throw new InputError('--prompt 0 and --generate 0 leave no test of a model to time.');
  }
}

/** What `--twin` means: a shipped twin, or else a file. */
function readTwin(given: string): ChosenTwin {
  const shipped = shippedTwin(given.trim().toLowerCase());
  if (shipped) return { ...shipped, source: shipped.name };
  return { ...parseTwin(readTwinFile(given), given), source: resolve(given) };
}

function readTwinFile(file: string): string {
  const text = readSmallFile(file, 'twin', MAX_TWIN_BYTES);
  if (text !== null) return text;
  throw new InputError(`"${file}" is no file, and the shipped twins are ${listed(SHIPPED_NAMES)}.`);
}

function readTestFile(file: string): string {
  const text = readSmallFile(file, 'test file', MAX_TEST_FILE_LENGTH);
  if (text === null) throw new InputError(`The test file ${file} does not exist.`);
  return text;
}

/** Null if there is no such file. */
function readSmallFile(file: string, noun: string, maxBytes: number): string | null {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) throw new Error('it is not a plain file');
    if (stats && stats.size > maxBytes) throw new Error(`no ${noun} is that large`);
    return stats ? decodeText(readFileSync(file)) : null;
  } catch (error) {
    throw new InputError(`Cannot read the ${noun} ${file}: ${fileProblemOf(error)}`);
  }
}
