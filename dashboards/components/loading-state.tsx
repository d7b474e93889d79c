import type { UseQueryResult } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { wasRefused } from '../api/request.ts';
import { EmptyState } from './empty-state.tsx';

interface LoadedProps<Reply> {
  query: UseQueryResult<Reply>;
  /** Shown when the lab knows no such thing. */
  missing?: ReactNode;
  children: (reply: Reply) => ReactNode;
}

/** Shows a reply once it has loaded. If a refresh fails the reply stays, and the top bar warns. */
export function Loaded<Reply>({ query, missing, children }: LoadedProps<Reply>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (missing && wasRefused(query.error, 404)) return missing;
  if (query.error) return <Failure error={query.error} retry={() => void query.refetch()} />;
  return <Loading />;
}

function Loading(): ReactNode {
  return (
    <div className="loading" role="status">
      <EmptyState icon="spinner" title="Loading">
        If this goes on, check that the lab is running.
      </EmptyState>
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry: () => void }): ReactNode {
  return (
    <div role="alert">
      <EmptyState icon="warning" title="This could not be shown">
        {error instanceof Error && error.message}{' '}
        {wasRefused(error, 400) ? (
          <Link to="." search={{}} className="button">
            Clear the filters
          </Link>
        ) : (
          <button type="button" onClick={retry}>
            Try again
          </button>
        )}
      </EmptyState>
    </div>
  );
}
