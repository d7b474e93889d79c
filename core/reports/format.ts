import type { Block } from './document.ts';
import { writeMarkdown } from './markdown.ts';
import { writeTerminal } from './terminal.ts';

export type ReportFormat = 'terminal' | 'markdown';

export interface ReportStyle {
  colour?: boolean;
}

export function write(
  blocks: Block[],
  format: ReportFormat,
  { colour = false }: ReportStyle = {},
): string {
  return format === 'markdown' ? writeMarkdown(blocks) : writeTerminal(blocks, colour);
}
