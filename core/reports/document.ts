import type {
  BlockContent,
  Code,
  Heading,
  List,
  Paragraph,
  PhrasingContent,
  Strong,
  Table,
} from 'mdast';
import stripAnsi from 'strip-ansi';

// A report is built as a syntax tree and only then written out, so that nothing which users or
// tested code wrote can become markup or a terminal's control sequence.

export type Block = BlockContent;
export type Phrase = PhrasingContent;

export type ReportTone = 'good' | 'bad' | 'doubtful';

declare module 'mdast' {
  interface StrongData {
    /** Colour for a terminal. The words must say the same. */
    tone?: ReportTone;
  }
  interface CodeData {
    /** A terminal shows these words in its place, where it would bury what stands before it. */
    inTerminal?: string;
  }
  interface TableData {
    /** It is hidden behind these words until the reader opens it. */
    foldedUnder?: string;
  }
}

/** Removes control characters and those that reorder text. Tabs and line feeds stay. */
export function printable(text: string): string {
  return stripAnsi(text).replace(/[^\P{Cc}\t\n]|[\p{Bidi_Control}\p{Cs}\p{NChar}]/gu, '');
}

/** For where backticks can't mark names, such as a title or an XML attribute. */
export const plainText = (text: string): string => printable(text).replaceAll('`', '');

const oneLine = (text: string): string => printable(text).replace(/[\t\n]/g, ' ');

export function literal(value: string): Phrase {
  return { type: 'inlineCode', value: oneLine(value) };
}

/** Plain words, in which backticks mark names and code. */
export function words(text: string): Phrase[] {
  // An empty pair would split a mention in two, which then passes for harmless text.
  const parts = oneLine(text).replaceAll('``', '').split('`');
  return parts.flatMap((part, index): Phrase[] => {
    if (part === '') return [];
    return [index % 2 === 1 ? literal(part) : { type: 'text', value: part }];
  });
}

type Content = string | Phrase;

function phrases(content: Content[]): Phrase[] {
  return content.flatMap((part) => (typeof part === 'string' ? words(part) : [part]));
}

export function strong(text: string, tone?: ReportTone): Strong {
  return { type: 'strong', children: words(text), data: { tone } };
}

/** The address must be the lab's own, never one that a user gave. */
export function link(text: string, url: string): Phrase {
  return { type: 'link', url, children: words(text) };
}

export function heading(depth: Heading['depth'], ...content: Content[]): Heading {
  return { type: 'heading', depth, children: phrases(content) };
}

export function paragraph(...content: Content[]): Paragraph {
  return { type: 'paragraph', children: phrases(content) };
}

export function code(lines: string[], lang = 'text'): Code {
  return { type: 'code', lang, value: printable(lines.join('\n')) };
}

/** A list, or nothing if it has no items. */
export function list(items: Block[][]): List[] {
  if (items.length === 0) return [];
  const spread = items.some((blocks) => blocks.length > 1);
  const children = items.map((children) => ({ type: 'listItem', spread, children }) as const);
  return [{ type: 'list', spread, children }];
}

/** A list with one line of plain words for each item. */
export function bullets(lines: string[]): List[] {
  return list(lines.map((line) => [paragraph(line)]));
}

/** A table, or nothing if it has no rows. */
export function tableIfAny(header: string[], rows: (Content | Phrase[])[][]): Table[] {
  return rows.length > 0 ? [table([header, ...rows])] : [];
}

/** The first row is the header. */
export function table(rows: (Content | Phrase[])[][], align?: Table['align']): Table {
  return {
    type: 'table',
    align,
    children: rows.map((cells) => ({
      type: 'tableRow',
      children: cells.map((cell) => ({ type: 'tableCell', children: phrases([cell].flat()) })),
    })),
  };
}

/** The summary must be vklab's own words, never a user's. */
export function folded(summary: string, whole: Table): Table {
  return { ...whole, data: { foldedUnder: summary } };
}
