import type { Command } from 'commander';
import { isOver } from '../../core/protocol/run.ts';
import { shortRunId } from '../../core/reports/run-list.ts';
import { WHICH_LAB, withRecordedRuns } from '../lab/recorded-runs.ts';
import { findRun } from '../runs/find-run.ts';

const EXAMPLES = `${WHICH_LAB}
A run that is over stays as it is.

Examples:
  vklab runs --state running
  vklab cancel 53374924`;

export function define(command: Command): void {
  command.argument('<run>', "a run's or a job's id").option('--json', 'print the run as JSON');
  command.addHelpText('after', EXAMPLES).action(cancel);
}

async function cancel(given: string, { json }: { json?: true }): Promise<void> {
  const { before, run } = await withRecordedRuns(async ({ lab }) => {
    const before = await findRun(lab, given);
    return { before, run: await lab.call('POST /api/runs/:id/cancel', { id: before.id }) };
  });
  const id = shortRunId(run.id);
  const outcome = isOver(before) || run.state !== 'cancelled' ? 'was over already' : 'is cancelled';
  const said = `Run ${id} ${outcome}. "vklab show ${id}" prints what it found.`;
  console.log(json ? JSON.stringify(run, null, 2) : said);
}
