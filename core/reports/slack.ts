import type { Nodes } from 'mdast';
import type { Block } from './document.ts';

// Slack's markup has no escape for its formatting characters, and Mattermost reads the same text as
// Markdown. Both leave code alone, so a word that either could take for markup is set as code.

/** Slack splits a message at 4,000 characters. No one name or reason may take up much of that. */
const MAX_TEXT_LENGTH = 300;

const WORD = /\S+/g;
const MARKUP = /[*_~`@#[\]\\]|:\S|www\./i;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Paragraphs, headings and lists of them. */
export function writeSlack(blocks: Block[]): string {
  return blocks.map(write).join('\n');
}

function write(node: Nodes): string {
  const inner = 'children' in node ? node.children.map(write) : [];
  switch (node.type) {
    case 'text':
      return shortened(node.value).replace(WORD, (word) =>
        MARKUP.test(word) ? asCode(word) : escaped(word),
      );
    case 'inlineCode':
      return asCode(shortened(node.value));
    case 'link':
      return `<${escaped(node.url)}|${inner.join('')}>`;
    case 'heading':
    case 'strong':
      return `*${inner.join('')}*`;
    case 'list':
      return inner.join('\n');
    case 'listItem':
      return `• ${inner.join(' ')}`;
    default:
      return inner.join('');
  }
}

function escaped(text: string): string {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character] ?? '');
}

/** Slack makes links even in code. A word joiner stops that, and mentions too. */
function asCode(text: string): string {
  const inert = text.replaceAll('`', "'").replace(/@|:(?=\/\/)|\bwww(?=\.)/gi, '$&\u2060');
  return `\`${escaped(inert)}\``;
}

function shortened(text: string): string {
  if (text.length <= MAX_TEXT_LENGTH) return text;
  // The cut may fall inside a character.
  return `${text.slice(0, MAX_TEXT_LENGTH).replace(/\p{Cs}$/u, '')}…`;
}
