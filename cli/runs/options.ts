import { type Command, InvalidArgumentError, Option } from 'commander';
import { SUITES, type Suite, type Variables } from '../../core/protocol/job.ts';
import type { RunOptions } from '../../core/protocol/run.ts';
import type { RunTrust } from '../../core/protocol/trust.ts';
import { scopeSchema } from '../../core/suites/ops/policy.ts';
import { addModelOptions, type ModelFlags, readModelOptions } from '../options/model.ts';
import {
  addSideOptions,
  addSuiteOptions,
  readSuiteOptions,
  type SuiteFlags,
} from '../options/suite.ts';
import {
  addTimingOptions,
  readTimingOptions,
  refuseTimingFlags,
  type TimingFlags,
} from '../options/timing.ts';
import { wordsOf } from '../options/values.ts';
import type { ShaderFlags } from '../output/saved-shaders.ts';
import type { SourceOptions } from '../source/source.ts';
import type { ReportFlags } from './report.ts';

export type RunFlags = SourceOptions &
  ReportFlags &
  SuiteFlags &
  TimingFlags &
  ModelFlags & {
    suite?: Suite[];
    scope?: RunOptions['scope'];
    target?: string[];
    untrusted?: true;
    untrustedBase?: true;
  };

/** All that the user chose for a run, but its source. */
export interface RunChoices extends RunTrust, ShaderFlags {
  options: RunOptions;
  baseEnv: Variables;
  headEnv: Variables;
}

export function trustedOption(): Option {
  return new Option('--trusted', "run a pull request or another's patch outside the sandbox");
}

/** The options that `run` and `start` share. */
export function addRunOptions(command: Command): void {
  const pr = new Option('--pr <number>', "judge this pull request of the repository's origin");
  const patch = new Option('--patch <file>', 'judge this patch, applied to base (default: HEAD)');
  const scope = new Option('--scope <scope>', 'every op, or only those that the change affects');
  command
    .option('--repo <path|url>', 'the repository (default: the checkout you are in)')
    .option('--base <ref>', 'what to judge against (default: where head left the default branch)')
    .option('--head <ref>', 'what to judge (default: the working tree, edits included)')
    .addOption(pr.argParser(pullRequestNumber).conflicts(['head', 'patch']))
    .addOption(patch.conflicts('head'))
    .option('--suite <names>', "ops, timing or model, in place of each target's own", addSuites)
    .addOption(scope.argParser(scopeName))
    .option('--target <names>', 'only these targets of vklab.yml, separated by commas', addNames)
    .addOption(trustedOption().conflicts(['untrusted', 'untrustedBase']))
    .option('--untrusted', "build and test head in an agent's sandbox")
    .option('--untrusted-base', 'build and test both sides in the sandbox');
  addSuiteOptions(command);
  addSideOptions(command);
  command
    .addOption(new Option('--json', 'print the run as JSON').conflicts('markdown'))
    .option('--markdown', 'print the report as Markdown');
  addTimingOptions(command);
  addModelOptions(command);
}

export function readRunChoices(flags: RunFlags): RunChoices {
  const { baseEnv, headEnv, ...suite } = readSuiteOptions(flags);
  const checksModels = flags.suite?.includes('model') ?? false;
  if (flags.suite && !flags.suite.includes('timing')) {
    refuseTimingFlags(checksModels ? { ...flags, model: undefined } : flags);
  }
  const chosen = {
    model: readModelOptions(flags, checksModels),
    suites: flags.suite ?? (flags.model && ['timing' as const]),
    scope: flags.scope,
    targets: flags.target,
  };
  return {
    options: { ...suite, ...readTimingOptions(flags), ...chosen },
    baseEnv,
    headEnv,
    saveShaders: flags.saveShaders,
    trust: flags.untrusted || flags.untrustedBase ? 'untrusted' : 'trusted',
    baseTrust: flags.untrustedBase ? 'untrusted' : 'trusted',
  };
}

function pullRequestNumber(text: string): number {
  const digits = /^#?([1-9]\d{0,8})$/.exec(text.trim())?.[1];
  if (digits) return Number(digits);
  throw new InvalidArgumentError('It must be the number of a pull request.');
}

function scopeName(text: string): RunOptions['scope'] {
  const { data } = scopeSchema.safeParse(text.trim().toLowerCase());
  if (data) return data;
  throw new InvalidArgumentError(`It must be ${scopeSchema.options.join(' or ')}.`);
}

export function addNames(text: string, earlier: string[] = []): string[] {
  const names = wordsOf(text);
  if (names.length > 0) return [...earlier, ...names];
  throw new InvalidArgumentError('It names no target.');
}

export function addSuites(text: string, earlier: Suite[] = []): Suite[] {
  const names = wordsOf(text.toLowerCase());
  const suites = SUITES.filter((suite) => names.includes(suite));
  if (suites.length > 0 && suites.length === new Set(names).size) return [...earlier, ...suites];
  throw new InvalidArgumentError(`It must be ${SUITES.join(', ')} or several of them.`);
}
