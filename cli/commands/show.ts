import type { Command } from 'commander';
import { isOver } from '../../core/protocol/run.ts';
import { printable } from '../../core/reports/document.ts';
import type { NightRun } from '../../core/reports/nightly-run.ts';
import { describeRunProgress } from '../../core/reports/progress.ts';
import type { LabClient } from '../client/lab-client.ts';
import { WHICH_LAB, withRecordedRuns } from '../lab/recorded-runs.ts';
import { findRun } from '../runs/find-run.ts';
import { addReportOptions, exitCodeOf, preparePrinting, type ReportFlags } from '../runs/report.ts';

const EXAMPLES = `${WHICH_LAB}
The exit code is that of "vklab run", and 3 for a run that is not over.

Examples:
  vklab show
  vklab show 53374924 --markdown`;

export function define(command: Command): void {
  command.argument('[run]', "a run's or a job's id (default: the newest run)");
  addReportOptions(command);
  command.addHelpText('after', EXAMPLES).action(show);
}

async function show(given: string | undefined, flags: ReportFlags): Promise<void> {
  const printRun = preparePrinting(flags);
  const { run, address } = await withRecordedRuns(async ({ lab, address }) => ({
    run: await readRun(lab, (await findRun(lab, given)).id),
    address,
  }));
  printRun(run, address);
  if (!isOver(run)) console.error(printable(`Now: ${describeRunProgress(run)}`));
  process.exitCode = exitCodeOf(run);
}

async function readRun(lab: LabClient, id: string): Promise<NightRun> {
  const run = await lab.call('GET /api/runs/:id', { id });
  if (run.trigger !== 'nightly') return run;
  const { regressions } = await lab.call('GET /api/runs/:id/regressions', { id });
  return { ...run, regressions };
}
