import { type Command, Option } from 'commander';
import type { Job, Run } from '../../core/protocol/run.ts';
import { renderCsv } from '../../core/reports/csv.ts';
import { type NightRun, renderNight } from '../../core/reports/nightly-run.ts';
import { renderAddress, renderRun } from '../../core/reports/run.ts';
import { shortRunId } from '../../core/reports/run-list.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import type { LabConnection } from '../lab/connection.ts';
import { type LabRequest, withLab } from '../lab/find-or-start.ts';
import { addCsvOption } from '../options/suite.ts';
import { openOutput } from '../output/file.ts';
import { terminalStyle } from '../output/terminal.ts';

export interface ReportFlags {
  json?: boolean;
  markdown?: boolean;
  csv?: string;
}

export function addReportOptions(command: Command): void {
  command
    .addOption(new Option('--json', 'print the run as JSON').conflicts('markdown'))
    .option('--markdown', 'print the report as Markdown');
  addCsvOption(command);
}

type PrintRun = (run: Run, labUrl: string | null) => void;

/** Prepares every place that a run's report goes to. */
export function preparePrinting({ json, markdown, csv }: ReportFlags): PrintRun {
  const sheet = csv === undefined ? null : openOutput(csv);
  return (run, labUrl) => {
    const render = run.trigger === 'nightly' ? renderNight : renderRun;
    const format = markdown ? 'markdown' : 'terminal';
    const address = labUrl ? `\n${renderAddress(labUrl, run.id, format)}` : '';
    if (json) console.log(JSON.stringify(run, null, 2));
    else console.log(render(withEarlyResults(run), format, terminalStyle()) + address);
    sheet?.write(
      renderCsv(run.jobs.flatMap(({ target, result }) => (result ? [{ target, ...result }] : []))),
    );
    sheet?.close();
  };
}

/** A job that still runs is shown with the regression that it has confirmed so far. */
function withEarlyResults(run: Run): Run {
  const resultOf = ({ state, result, earlyResult }: Job) =>
    (state === 'running' && earlyResult) || result;
  return { ...run, jobs: run.jobs.map((job) => ({ ...job, result: resultOf(job) })) };
}

/** Has a lab judge a run, prints its report and sets the exit code. */
export async function judgeAndPrint(
  request: LabRequest,
  printRun: PrintRun,
  judge: (connection: LabConnection) => Promise<NightRun>,
): Promise<void> {
  const { run, address, wasInterrupted } = await withLab(request, async (connection) => ({
    run: await judge(connection),
    address: connection.address,
    wasInterrupted: connection.signal.aborted,
  }));
  printRun(run, address);
  process.exitCode = exitCodeOf(run, wasInterrupted);
  const id = shortRunId(run.id);
  console.error(`"vklab show ${id}" prints this again, and "vklab log ${id}" the logs.`);
}

/** A run that was cancelled or interrupted keeps its regressions, and is never a pass. */
export function exitCodeOf(run: NightRun, wasInterrupted = false): number {
  // A new driver or a slowdown leaves a night's verdict alone, and is a regression all the same.
  const places = run.regressions?.flatMap((regression) => regression.places) ?? [];
  if (places.some(({ runId, fixedAt }) => runId === run.id && !fixedAt))
    return EXIT_CODES.regression;
  if (wasInterrupted && run.verdict === 'pass') return EXIT_CODES.unjudged;
  return EXIT_CODES[run.verdict ?? 'unjudged'];
}
