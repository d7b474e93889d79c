import type { Nodes } from 'mdast';
import { sum } from 'simple-statistics';
import { count } from '../text-format.ts';
import { type Block, paragraph } from './document.ts';
import { writeMarkdown } from './markdown.ts';

/** In a report that is too long, no one piece of text may crowd out the rest. */
const MAX_TEXT_LENGTH = 1500;

const bytesOf = (text: string): number => new TextEncoder().encode(text).length;

/**
 * Markdown of at most `maxBytes`, which says so if it was cut. All sections are cut evenly from
 * their ends, by whole blocks, items and rows, so that what is left stays valid.
 */
export function fitMarkdown(sections: Block[][], maxBytes: number): string {
  const whole = sections.flat();
  if (lengthOf(whole) <= maxBytes) {
    const markdown = writeMarkdown(whole);
    if (bytesOf(markdown) <= maxBytes) return markdown;
  }
  const clipped = sections.map((blocks) => blocks.map((block) => clip(block)));
  const order = interleave(clipped.map((blocks) => sum(blocks.map(partsOf))));
  const keeping = (parts: number): string | null => {
    const shares = clipped.map(() => 0);
    for (const section of order.slice(0, parts)) shares[section] = (shares[section] ?? 0) + 1;
    const blocks = clipped.flatMap((each, section) => firstParts(each, shares[section] ?? 0));
    if (lengthOf(blocks) > maxBytes) return null;
    const markdown = writeMarkdown([...blocks, cutNote(order.length - parts)]);
    return bytesOf(markdown) <= maxBytes ? markdown : null;
  };

  let [fits, tooMany] = [0, order.length + 1];
  while (tooMany - fits > 1) {
    const middle = Math.floor((fits + tooMany) / 2);
    if (keeping(middle) === null) tooMany = middle;
    else fits = middle;
  }
  return keeping(fits) ?? '';
}

function cutNote(parts: number): Block {
  const dropped = parts > 0 ? `${count(parts, 'more item')} left out, and ` : '';
  return paragraph(`Cut to fit: ${dropped}long texts shortened. The JSON report has it all.`);
}

/** The text alone, which is never more than its Markdown and is far quicker to measure. */
function lengthOf(nodes: Nodes[]): number {
  return sum(
    nodes.map((node) => {
      if ('value' in node) return node.value.length;
      return 'children' in node ? lengthOf(node.children) : 0;
    }),
  );
}

/** Shortens each paragraph, heading, cell and code block, whatever phrases it is made of. */
function clip<Node extends Nodes>(node: Node, inherited?: { room: number }): Node {
  const isText = ['paragraph', 'heading', 'tableCell', 'code'].includes(node.type);
  const budget = isText ? { room: MAX_TEXT_LENGTH } : inherited;
  if ('children' in node) {
    const kept = node.children.flatMap((child) => (budget?.room === 0 ? [] : clip(child, budget)));
    return { ...node, children: kept };
  }
  if (!('value' in node) || !budget) return node;
  const { room } = budget;
  budget.room = Math.max(room - node.value.length, 0);
  if (budget.room > 0) return node;
  // The cut may fall inside a character.
  return { ...node, value: `${node.value.slice(0, room).replace(/\p{Cs}$/u, '')}…` };
}

/** For every part, its section: all the first parts, then all the second ones, and so on. */
function interleave(sizes: number[]): number[] {
  return sizes
    .flatMap((size, section) => Array.from({ length: size }, (_, rank) => ({ section, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ section }) => section);
}

/** A heading and a table's header go with what follows them. */
function partsOf(block: Block): number {
  if (block.type === 'list') return block.children.length;
  if (block.type === 'table') return block.children.length - 1;
  return block.type === 'heading' ? 0 : 1;
}

function firstParts(blocks: Block[], parts: number): Block[] {
  const kept: Block[] = [];
  let room = parts;
  for (const block of blocks) {
    if (room <= 0) break;
    if (block.type === 'list') kept.push({ ...block, children: block.children.slice(0, room) });
    else if (block.type === 'table') {
      kept.push({ ...block, children: block.children.slice(0, room + 1) });
    } else kept.push(block);
    room -= partsOf(block);
  }
  return kept;
}
