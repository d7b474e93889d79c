import colours from 'picocolors';
import type { ReportStyle } from '../../core/reports/output-format.ts';

export function terminalStyle(): ReportStyle {
  return { colour: process.stdout.isTTY === true && colours.isColorSupported };
}
