import { QueryCache, QueryClient, type UseQueryOptions } from '@tanstack/react-query';
import { httpRequestOf } from '../../core/api/http-request.ts';
import type { Route, RouteArguments, RouteReply } from '../../core/api/route-table.ts';
import type { ChangeHint } from '../../core/protocol/live-updates.ts';
import { fetchJson, RefusedRequest, wasRefused } from './request.ts';

/** Tells whether a hint from the lab makes a reply out of date. */
export type HintFilter = (hint: ChangeHint) => boolean;

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: { follows: HintFilter };
  }
}

/** A query of a route, which is read again after each hint that it follows. */
export function liveQuery<R extends Route>(
  follows: HintFilter,
  route: R,
  ...[input]: RouteArguments<R>
): UseQueryOptions<RouteReply<R>> {
  const { path } = httpRequestOf(route, input);
  return {
    queryKey: [path],
    queryFn: ({ signal }) => fetchJson(path, { signal }),
    meta: { follows },
  };
}

export const viewer = liveQuery(() => false, 'GET /api/session');

const RETRIES = 2;

export const client: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // Hints say when to read again.
      staleTime: Number.POSITIVE_INFINITY,
      retry: (failures, error) =>
        failures < RETRIES &&
        !(error instanceof RefusedRequest && error.status < 500 && error.status !== 429),
      // A lab on this machine is within reach even when the browser believes itself offline.
      networkMode: 'always',
    },
    mutations: { networkMode: 'always' },
  },
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      // The session has ended, or GitHub may be down. The viewer's own reply tells which.
      const doubtsViewer = wasRefused(error, 401) || wasRefused(error, 503);
      if (!doubtsViewer || queryKey[0] === viewer.queryKey[0]) return;
      void client.invalidateQueries({ queryKey: viewer.queryKey });
    },
  }),
});
