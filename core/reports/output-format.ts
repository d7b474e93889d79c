import Table from 'cli-table3';
import type { Nodes, Table as TableNode } from 'mdast';
import picocolors from 'picocolors';
import type { Block } from './document.ts';
import { writeMarkdown } from './markdown.ts';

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

type Colours = ReturnType<typeof picocolors.createColors>;

const TONES = { good: 'green', bad: 'red', doubtful: 'yellow' } as const;

function writeTerminal(blocks: Block[], colour: boolean): string {
  const colours = picocolors.createColors(colour);
  return `${blocks.map((block) => terminalText(block, colours)).join('\n\n')}\n`;
}

function terminalText(node: Nodes, colours: Colours): string {
  const parts =
    'children' in node ? node.children.map((child) => terminalText(child, colours)) : [];
  switch (node.type) {
    case 'text':
      return node.value;
    case 'inlineCode':
      return colours.cyan(node.value);
    case 'strong': {
      const bold = colours.bold(parts.join(''));
      return node.data?.tone ? colours[TONES[node.data.tone]](bold) : bold;
    }
    case 'heading':
      return colours.bold(node.depth > 2 ? colours.underline(parts.join('')) : parts.join(''));
    case 'code':
      if (node.data?.inTerminal) return node.data.inTerminal;
      return indent(node.lang === 'text' ? colours.dim(node.value) : node.value, '    ');
    case 'list':
      return parts.join(node.spread ? '\n\n' : '\n');
    case 'listItem':
      return `• ${indent(parts.join('\n'), '  ').slice(2)}`;
    case 'table':
      return writeTable(node, colours);
    default:
      return parts.join('');
  }
}

/** A terminal can't fold a table, and a longer one would push the rest of the report out of reach. */
const MAX_FOLDED_ROWS = 300;

function writeTable({ children, align, data }: TableNode, colours: Colours): string {
  const summary = data?.foldedUnder;
  if (summary && children.length > MAX_FOLDED_ROWS) {
    return `${summary} are in the output of --markdown, --csv and --json.`;
  }
  const [head, ...rows] = children.map((row) =>
    row.children.map((cell) => terminalText(cell, colours)),
  );
  const grid = new Table({
    head,
    colAligns: align?.map((side) => side ?? 'left') ?? [],
    style: { head: [], border: [], compact: true },
  });
  grid.push(...rows);
  return summary ? `${summary}:\n${grid}` : grid.toString();
}

function indent(text: string, margin: string): string {
  return text.replace(/^(?=.)/gm, margin);
}
