import { type ReactNode, useRef, useState } from 'react';
import { printable } from '../../core/reports/document.ts';
import './code-block.css';
import { Icon } from './icon.tsx';

export function CodeBlock({ text }: { text: string }): ReactNode {
  return <pre className="code-block">{printable(text)}</pre>;
}

/** Text that is meant to be pasted elsewhere. `name` tells its button from the page's others. */
export function Snippet({ text, name }: { text: string; name: string }): ReactNode {
  const block = useRef<HTMLDivElement>(null);
  const [copied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    const shown = block.current?.firstElementChild;
    if (shown) getSelection()?.selectAllChildren(shown);
    // A lab on plain HTTP gets no clipboard, and there the selection has to do.
    if (!isSecureContext) return;
    await navigator.clipboard.writeText(printable(text));
    setCopied(true);
  }

  return (
    <div className="snippet" ref={block}>
      <CodeBlock text={text} />
      <button type="button" className="quiet" onClick={copy} onBlur={() => setCopied(false)}>
        <Icon name={copied ? 'check' : 'copy'} />
        {copied ? 'Copied' : 'Copy'}
        <span className="visually-hidden"> {name}</span>
      </button>
    </div>
  );
}
