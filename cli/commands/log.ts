import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { InputError } from '../../core/errors.ts';
import { isOver } from '../../core/protocol/run.ts';
import type { JobSummary, RunSummary } from '../../core/protocol/summary.ts';
import { printable } from '../../core/reports/document.ts';
import { listed } from '../../core/text-format.ts';
import { WHICH_LAB, withRecordedRuns } from '../lab/recorded-runs.ts';
import { jsonLogPrinter, textLogPrinter } from '../output/log-printers.ts';
import { findRun } from '../runs/find-run.ts';
import { JobLogReader } from '../runs/log-reader.ts';

interface LogFlags {
  target?: string;
  suite?: string;
  follow?: true;
  json?: true;
}

const POLL_MS = 500;

const EXAMPLES = `${WHICH_LAB}
A job's id stands for that job alone.

Examples:
  vklab log --follow
  vklab log 53374924 --target rtx --suite ops | grep FAIL`;

export function define(command: Command): void {
  command
    .argument('[run]', "a run's or a job's id (default: the newest run)")
    .option('--target <name>', 'only the jobs of this target')
    .option('--suite <name>', 'only the jobs of this suite')
    .option('-f, --follow', 'go on printing until the run is over')
    .option('--json', 'print a JSON array of lines');
  command.addHelpText('after', EXAMPLES).action(printLog);
}

async function printLog(given: string | undefined, flags: LogFlags): Promise<void> {
  const reader = new JobLogReader();
  const printer = flags.json ? jsonLogPrinter() : textLogPrinter();
  let id: string | undefined;
  await withRecordedRuns(async ({ lab, isWorking }) => {
    id ??= (await findRun(lab, given)).id;
    for (;;) {
      const run = await lab.call('GET /api/runs/:id/summary', { id });
      const jobs = chooseJobs(run, given, flags);
      for await (const piece of reader.read(lab, jobs)) printer.print(piece);
      if (!flags.follow || isOver(run)) return;
      if (!isWorking) return console.error('The run is not over. It goes on once "vklab up" runs.');
      await delay(POLL_MS);
    }
  });
  printer.end();
}

function chooseJobs(
  { jobs }: RunSummary,
  given: string | undefined,
  { target, suite }: LogFlags,
): JobSummary[] {
  const named = jobs.find(({ id }) => id === given?.trim().toLowerCase());
  const chosen = (named ? [named] : jobs).filter(
    (job) => job.target === (target ?? job.target) && job.suite === (suite ?? job.suite),
  );
  if (chosen.length > 0 || jobs.length === 0) return chosen;
  const present = new Set(jobs.map((job) => `--target ${job.target} --suite ${job.suite}`));
  throw new InputError(printable(`The run has no such job. It has ${listed([...present])}.`));
}
