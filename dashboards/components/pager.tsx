import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';

/** Links to the newest and the next page of a list, or nothing if it has only one page. */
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
