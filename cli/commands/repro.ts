import type { Command } from 'commander';
import type { CasePolicy } from '../../core/engine/policy.ts';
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
  isUndecided,
  type Recurrence,
  type RerunRecord,
  reproductionOf,
} from '../../core/reproduction/recurrence.ts';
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
  const whole = recorded.from === 'lab' ? recorded.policy : recorded.result.policy;
  const policy = all ? whole : narrowPolicy(whole, recorded.result);

  let differences: EnvironmentMismatch[] | null | undefined;
  const onEnvironment: RerunRequest['onEnvironment'] = (here) => {
    if (differences !== undefined) return;
    const there = recorded.result.environments.head;
    differences = there ? differencesBetween(there, here) : null;
    if (!json) show(differenceBlocks(differences));
  };
  const run = (policy: CasePolicy): Promise<RerunRecord<Reportable>> =>
    recorded.from === 'lab'
      ? rerunJob(recorded.lab, recorded.job, { policy, device, onEnvironment }, options)
      : rerunPrograms(recorded.result, { policy, device, onEnvironment });
  const { result, failures } = await rerunUntilSure(recorded.result, { first: policy, whole }, run);

  const reproduction = reproductionOf(recorded.result, result, failures);
  process.exitCode = exitCodeOf(recorded.result, result, failures);
  if (json) {
    const all = { ...reproduction, failures, differences: differences ?? null, result };
    return console.log(JSON.stringify(all, null, 2));
  }
  console.log(`\n${renderResult(result, 'terminal', style)}`);
  show([
    ...reproductionBlocks(reproduction, { verdict: result.verdict, wasNarrowed: policy !== whole }),
    ...recurrenceBlocks(failures),
  ]);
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
