import type { Command } from 'commander';
import type { BasePolicy, CasePolicy } from '../../core/engine/policy.ts';
import type { SuiteSpec } from '../../core/engine/suite.ts';
import { narrowed } from '../../core/planning/narrow-spec.ts';
import type { Block } from '../../core/reports/document.ts';
import type { Reportable } from '../../core/reports/job-facts.ts';
import { write } from '../../core/reports/output-format.ts';
import {
  differenceBlocks,
  recurrenceBlocks,
  reproductionBlocks,
} from '../../core/reports/reproduction.ts';
import { renderResult } from '../../core/reports/result.ts';
import {
  differencesBetween,
  type EnvironmentMismatch,
} from '../../core/reproduction/environment-diff.ts';
import {
  hasBlamedFailures,
  type JudgedResult,
  narrowPolicy,
} from '../../core/reproduction/recorded-failures.ts';
import {
  compareTimings,
  soughtTimings,
  type TimedVerdict,
} from '../../core/reproduction/recorded-slowdowns.ts';
import {
  isUndecided,
  type Recurrence,
  type RerunRecord,
  reproductionOf,
} from '../../core/reproduction/recurrence.ts';
import { checksCases } from '../../core/suites/registry.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { addSandboxOptions, type SandboxFlags } from '../options/sandbox.ts';
import { terminalStyle } from '../output/terminal.ts';
import { findRecorded } from '../repro/recorded-result.ts';
import { rerunJob } from '../repro/rerun-job.ts';
import { rerunPrograms } from '../repro/rerun-programs.ts';
import { type RerunRequest, rerunUntilSure } from '../repro/rerun-until-sure.ts';

interface ReproOptions extends SandboxFlags {
  device?: string;
  all?: boolean;
  json?: boolean;
}

const EXAMPLES = `
For a lab's job, --device takes an index or part of a name from \`vklab devices\`. For a result of
ops or compare it takes ggml's name for a device, such as Vulkan1.
A failure that does not show is run again, as often as its recorded rate needs.
Exits with 0 for a pass, 1 for a failure and 3 when it could not tell.

Examples:
  vklab repro JOB_ID
  vklab repro RUN_ID --device radeon
  vklab ops build --json > result.json; vklab repro result.json`;

export function define(command: Command): void {
  command
    .argument(
      '<result>',
      "a job's or run's id, or the saved --json output of run, ops, fuzz or compare",
    )
    .option('--device <device>', 'the GPU to use')
    .option('--all', 'run all the cases that were selected, not only those that failed')
    .option('--json', 'print one JSON document');
  addSandboxOptions(command);
  command.addHelpText('after', EXAMPLES).action(reproduce);
}

async function reproduce(what: string, options: ReproOptions): Promise<void> {
  const { device, all, json } = options;
  const style = terminalStyle();
  const show = (blocks: Block[]): void => console.log(write(blocks, 'terminal', style).trimEnd());
  const recorded = await findRecorded(what, process.env);

  let differences: EnvironmentMismatch[] | null | undefined;
  const onEnvironment: RerunRequest['onEnvironment'] = (here) => {
    if (differences !== undefined) return;
    const there = recorded.result.environments.head;
    differences = there ? differencesBetween(there, here) : null;
    if (!json) show(differenceBlocks(differences));
  };
  const run = (policy: BasePolicy): Promise<RerunRecord<Reportable>> =>
    recorded.from === 'lab'
      ? rerunJob(recorded.lab, recorded.job, { policy, device, onEnvironment }, options)
      : rerunPrograms(recorded.result, { policy, device, onEnvironment });
  const { spec } = recorded;
  const { result, findings, blocks, exitCode } = checksCases(spec)
    ? await repeatFailures(recorded.result, spec.policy, run, all)
    : await repeatTimings(recorded.result, spec, run, all);

  process.exitCode = exitCode;
  if (json) {
    const whole = { ...findings, differences: differences ?? null, result };
    return console.log(JSON.stringify(whole, null, 2));
  }
  console.log(`\n${renderResult(result, 'terminal', style)}`);
  show(blocks);
}

type Rerun = (policy: BasePolicy) => Promise<RerunRecord<Reportable>>;

interface Repetition {
  result: Reportable;
  /** What came back, for JSON and in words. */
  findings: object;
  blocks: Block[];
  exitCode: number;
}

async function repeatFailures(
  recorded: JudgedResult,
  whole: CasePolicy,
  run: Rerun,
  all = false,
): Promise<Repetition> {
  const first = all ? whole : narrowPolicy(whole, recorded);
  const { result, failures } = await rerunUntilSure(recorded, { first, whole }, run);
  const reproduction = reproductionOf(recorded, result, failures);
  const rerun = { verdict: result.verdict, wasNarrowed: first !== whole };
  return {
    result,
    findings: { ...reproduction, failures },
    blocks: [...reproductionBlocks(reproduction, rerun), ...recurrenceBlocks(failures)],
    exitCode: exitCodeOf(recorded, result, failures),
  };
}

/** One job is enough, since it times each case until it can tell. */
async function repeatTimings(
  recorded: TimedVerdict,
  spec: SuiteSpec,
  run: Rerun,
  all = false,
): Promise<Repetition> {
  const cases = all ? [] : soughtTimings(recorded).map(({ name }) => name);
  const narrowing = { cases, repeats: 1, neighbours: false };
  const { result } = await run((cases.length > 0 ? narrowed(spec, narrowing) : spec).policy);
  const findings = compareTimings(recorded, result);
  const isUnsure = result.verdict === 'pass' && findings.undecided.length > 0;
  return {
    result,
    findings: { ...findings, failures: [] },
    blocks: reproductionBlocks(findings, {
      verdict: result.verdict,
      wasNarrowed: false,
      noun: 'change',
    }),
    exitCode: EXIT_CODES[isUnsure ? 'unjudged' : result.verdict],
  };
}

function exitCodeOf(
  recorded: JudgedResult,
  { verdict }: Reportable,
  failures: Recurrence[],
): number {
  if (hasBlamedFailures(recorded) && failures.some(({ recurred }) => recurred)) {
    return EXIT_CODES.failure;
  }
  return EXIT_CODES[verdict === 'pass' && failures.some(isUndecided) ? 'unjudged' : verdict];
}
