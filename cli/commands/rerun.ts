import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { LabError } from '../../core/errors.ts';
import { shortRunId } from '../../core/reports/run-list.ts';
import { namedLab } from '../client/environment.ts';
import { interruption } from '../interruption.ts';
import type { LabConnection } from '../lab/connection.ts';
import { requireLocalRuns, WHICH_LAB } from '../lab/recorded-runs.ts';
import { addShaderOption } from '../output/saved-shaders.ts';
import { findRun } from '../runs/find-run.ts';
import { type FollowFlags, failFastOption, followRun } from '../runs/follow.ts';
import {
  addReportOptions,
  judgeAndPrint,
  preparePrinting,
  type ReportFlags,
} from '../runs/report.ts';

/** How long the lab may take to ask GitHub for a pull request's present state. */
const SUCCESSOR_SECONDS = 60;

const EXAMPLES = `${WHICH_LAB}
The new run has the same trees, options and config. One whose checks count on GitHub is repeated as
its Re-run button would. The exit code is that of "vklab run".

Examples:
  vklab rerun 53374924
  vklab rerun 53374924 --fail-fast --json`;

export function define(command: Command): void {
  command.argument('<run>', "a run's or a job's id").addOption(failFastOption());
  addShaderOption(command);
  addReportOptions(command);
  command.addHelpText('after', EXAMPLES).action(rerun);
}

async function rerun(given: string, flags: ReportFlags & FollowFlags): Promise<void> {
  const printRun = preparePrinting(flags);
  const named = namedLab(process.env);
  if (!named) requireLocalRuns(process.env);
  await judgeAndPrint({ named, signal: interruption() }, printRun, async (connection) => {
    const { id } = await findRun(connection.lab, given);
    const runId = await repeat(connection, id);
    console.error(`Run ${runId}: a repeat of ${shortRunId(id)}`);
    return followRun(connection, runId, flags);
  });
}

/** Gives the id of the new run. Where the lab asks GitHub first, that turns up only later. */
async function repeat({ lab, signal }: LabConnection, id: string): Promise<string> {
  const repeats = async (): Promise<string[]> =>
    (await lab.call('GET /api/runs/:id/summary', { id, signal })).childIds;
  const earlier = await repeats();
  // Ctrl-C does not abort this call: its reply has the id to cancel the run by.
  const { runId } = await lab.callWithRetries('POST /api/runs/:id/rerun', { id });
  if (runId) return runId;
  for (let second = 0; second < SUCCESSOR_SECONDS; second++) {
    await delay(1000);
    const started = (await repeats()).find((child) => !earlier.includes(child));
    if (started) return started;
  }
  throw new LabError('The lab still waits for GitHub. "vklab runs" lists the run once it starts.');
}
