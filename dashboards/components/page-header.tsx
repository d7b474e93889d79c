import type { ReactNode } from 'react';
import { printable } from '../../core/reports/document.ts';
import { useShownRepository } from '../state/current-repository.ts';

interface PageHeaderProps {
  /** The page's name in the browser, and its heading unless there is another. */
  title: string;
  heading?: ReactNode;
  /** Where the page belongs, above the heading. */
  within?: ReactNode;
  /** The one that the page is about, which the top bar's links then keep. */
  repository?: string;
  /** Actions and choices, beside it. */
  children?: ReactNode;
}

export function PageHeader(props: PageHeaderProps): ReactNode {
  const { title, heading, within, repository, children } = props;
  useShownRepository(repository);
  return (
    <header className="row apart page-header">
      <title>{`${printable(title)} · vklab`}</title>
      <div>
        {within && <p className="muted">{within}</p>}
        <h1>{heading ?? printable(title)}</h1>
      </div>
      {children && <div className="row">{children}</div>}
    </header>
  );
}
