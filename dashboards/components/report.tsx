import type { RootContent } from 'mdast';
import { Fragment, type ReactNode } from 'react';
import { words } from '../../core/reports/document.ts';
import { CodeBlock } from './code-block.tsx';

/** Draws part of a report, so that a page says what the terminal and the check say. */
export function Report({ nodes }: { nodes: RootContent[] }): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: a node has no identity but its place.
  return nodes.map((node, place) => <Fragment key={place}>{draw(node)}</Fragment>);
}

/** The lab's own words, in which backticks mark names and code. */
export function Words({ text }: { text: string }): ReactNode {
  return <Report nodes={words(text)} />;
}

export function Paragraph({ text }: { text: string }): ReactNode {
  return (
    <p>
      <Words text={text} />
    </p>
  );
}

function draw(node: RootContent): ReactNode {
  const children = 'children' in node ? <Report nodes={node.children} /> : null;
  switch (node.type) {
    case 'text':
      return node.value;
    case 'inlineCode':
      return <code>{node.value}</code>;
    case 'code':
      return <CodeBlock text={node.value} />;
    case 'strong':
      return <strong data-tone={node.data?.tone}>{children}</strong>;
    case 'heading':
      return <h3>{children}</h3>;
    case 'paragraph':
      return <p>{children}</p>;
    case 'list':
      return <ul>{children}</ul>;
    case 'listItem':
      return <li>{children}</li>;
    default:
      return children;
  }
}
