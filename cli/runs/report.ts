import type { Run } from '../../core/protocol/run.ts';
import { renderCsv } from '../../core/reports/csv.ts';
import { type NightRun, renderNight } from '../../core/reports/nightly-run.ts';
import { renderAddress, renderRun } from '../../core/reports/run.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { openOutput } from '../output/file.ts';
import { terminalStyle } from '../output/terminal.ts';

export interface ReportFlags {
  json?: boolean;
  markdown?: boolean;
  csv?: string;
}

/** Prepares every place that a run's report goes to. */
export function preparePrinting({
  json,
  markdown,
  csv,
}: ReportFlags): (run: Run, labUrl: string | null) => void {
  const sheet = csv === undefined ? null : openOutput(csv);
  return (run, labUrl) => {
    const render = run.trigger === 'nightly' ? renderNight : renderRun;
    const format = markdown ? 'markdown' : 'terminal';
    const address = labUrl ? `\n${renderAddress(labUrl, run.id, format)}` : '';
    if (json) console.log(JSON.stringify(run, null, 2));
    else console.log(render(run, format, terminalStyle()) + address);
    sheet?.write(
      renderCsv(run.jobs.flatMap(({ target, result }) => (result ? [{ target, ...result }] : []))),
    );
    sheet?.close();
  };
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
