import { pageUrl } from '../protocol/pages.ts';
import { link, paragraph } from './document.ts';
import { type ReportFormat, write } from './format.ts';

/** The last line of a run's report: where the dashboard tells the rest. */
export function renderAddress(labUrl: string, runId: string, format: ReportFormat): string {
  const url = pageUrl(labUrl, 'runs', runId);
  const words = format === 'markdown' ? link('The whole run', url) : `The whole run: ${url}`;
  return write([paragraph(words)], format);
}
