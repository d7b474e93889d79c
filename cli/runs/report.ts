import colours from 'picocolors';
import type { Run } from '../../core/protocol/run.ts';
import { renderRun } from '../../core/reports/run.ts';
import { EXIT_CODES } from '../exit-codes.ts';

export interface ReportFlags {
  json?: boolean;
  markdown?: boolean;
}

export function printRun(run: Run, { json, markdown }: ReportFlags): void {
  const colour = process.stdout.isTTY === true && colours.isColorSupported;
  if (json) console.log(JSON.stringify(run, null, 2));
  else console.log(renderRun(run, markdown ? 'markdown' : 'terminal', { colour }));
}

/** A cancelled run has no verdict, and is no more a pass than an unjudged one. */
export function exitCodeOf(run: Run): number {
  return EXIT_CODES[run.verdict ?? 'unjudged'];
}
