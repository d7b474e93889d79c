import { Link, useLocation } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { printable } from '../../core/reports/document.ts';
import { PageHeader } from './page-header.tsx';

const PRUNED = 'Old runs are removed in time, and a private repository shows only to its members.';

const WHY = {
  page: 'Check the address.',
  device: 'Its agent may have been revoked.',
  repository: 'A private repository shows only to its members.',
  run: PRUNED,
  job: PRUNED,
  regression: 'A private repository shows only to its members.',
  bisection: 'A private repository shows only to its members.',
};

export function NotFound({ what, name }: { what: keyof typeof WHY; name: string }): ReactNode {
  return (
    <div className="stack lone">
      <PageHeader title={`No such ${what}`} />
      <p>
        This lab has no {what} <code>{printable(name)}</code> that you may see. {WHY[what]}
      </p>
      <div className="row">
        <Link to="/runs" className="button primary">
          Search the runs
        </Link>
        <Link to="/" className="button">
          Go to the overview
        </Link>
      </div>
    </div>
  );
}

export function NotFoundPage(): ReactNode {
  return <NotFound what="page" name={useLocation().pathname} />;
}
