import { type Command, InvalidArgumentError, Option } from 'commander';
import { readSideVariables } from '../../core/options/variables.ts';
import type { RunTrust } from '../../core/protocol/trust.ts';
import { type RunOptions, readRunOptions, suiteImpliedBy } from '../../core/suites/run-options.ts';
import type { Variables } from '../../core/variables.ts';
import { addSuiteOptions, refuseIneffectiveFlags, type TimingFlags } from '../options/suite.ts';
import type { SourceOptions } from '../source/source.ts';
import { type FollowFlags, failFastOption } from './follow.ts';
import { addReportOptions, type ReportFlags } from './report.ts';

export type RunFlags = SourceOptions &
  ReportFlags &
  FollowFlags &
  TimingFlags & {
    untrusted?: true;
    untrustedBase?: true;
  };

/** All that the user chose for a run, but its source. */
export interface RunChoices extends RunTrust, FollowFlags {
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
  command
    .option('--repo <path|url>', 'the repository (default: the checkout you are in)')
    .option('--base <ref>', 'what to judge against (default: where head left the default branch)')
    .option('--head <ref>', 'what to judge (default: the working tree, edits included)')
    .addOption(pr.argParser(pullRequestNumber).conflicts(['head', 'patch']))
    .addOption(patch.conflicts('head'))
    .addOption(trustedOption().conflicts(['untrusted', 'untrustedBase']))
    .option('--untrusted', "build and test head in an agent's sandbox")
    .option('--untrusted-base', 'build and test both sides in the sandbox')
    .addOption(failFastOption());
  addSuiteOptions(command, 'run');
  addReportOptions(command);
}

export function readRunChoices(flags: RunFlags): RunChoices {
  const options = readRunOptions('run', flags);
  refuseIneffectiveFlags(flags, options.suites);
  const implied = suiteImpliedBy(options);
  const env = readSideVariables('run', flags);
  return {
    options: { ...options, suites: options.suites ?? (implied && [implied]) },
    baseEnv: env.base,
    headEnv: env.head,
    saveShaders: flags.saveShaders,
    failFast: flags.failFast,
    trust: flags.untrusted || flags.untrustedBase ? 'untrusted' : 'trusted',
    baseTrust: flags.untrustedBase ? 'untrusted' : 'trusted',
  };
}

function pullRequestNumber(text: string): number {
  const digits = /^#?([1-9]\d{0,8})$/.exec(text.trim())?.[1];
  if (digits) return Number(digits);
  throw new InvalidArgumentError('It must be the number of a pull request.');
}
