import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';

/** The ways on from one page of a list that the lab pages, or nothing if it is the only one. */
export function pager(before: string | undefined, next: string | null): ReactNode {
  if (!before && !next) return null;
  const to = (page: string | undefined, label: string): ReactNode => (
    <Link to="." search={(old) => ({ ...old, before: page })} className="button">
      {label}
    </Link>
  );
  return (
    <>
      {before && to(undefined, 'Newest')}
      {next && to(next, 'Older')}
    </>
  );
}
