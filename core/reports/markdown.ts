import type { Table } from 'mdast';
import { gfmTableToMarkdown } from 'mdast-util-gfm-table';
import { defaultHandlers, type Handle, toMarkdown } from 'mdast-util-to-markdown';
import type { Block } from './document.ts';

/** GitHub makes mentions and links of plain text, whatever is escaped. A word joiner stops it. */
const text: Handle = (node: { type: 'text'; value: string }, parent, state, info) => {
  const value = node.value.replace(
    /[@#](?=\w)|:(?=\/\/)|(?<=\bwww)(?=\.)|\bGH-(?=\d)/gi,
    '$&\u2060',
  );
  return defaultHandlers.text({ ...node, value }, parent, state, info);
};

const TABLES = gfmTableToMarkdown({ tablePipeAlign: false });

const table: Handle = (node: Table, parent, state, info) => {
  const markdown = TABLES.handlers?.table?.(node, parent, state, info) ?? '';
  const summary = node.data?.foldedUnder;
  return summary ? `<details><summary>${summary}</summary>\n\n${markdown}\n\n</details>` : markdown;
};

export function writeMarkdown(blocks: Block[]): string {
  return toMarkdown(
    { type: 'root', children: blocks },
    {
      bullet: '-',
      handlers: { text, table },
      extensions: [TABLES],
      unsafe: [{ character: '~', inConstruct: 'phrasing' }],
    },
  );
}
