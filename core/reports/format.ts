import type { Block } from './document.ts';
import { writeMarkdown } from './markdown.ts';
import { writeTerminal } from './terminal.ts';

export type Format = 'terminal' | 'markdown';

export interface Style {
  colour?: boolean;
}

export function write(blocks: Block[], format: Format, { colour = false }: Style = {}): string {
  return format === 'markdown' ? writeMarkdown(blocks) : writeTerminal(blocks, colour);
}
