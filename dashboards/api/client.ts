import { QueryCache, QueryClient, type UseQueryOptions } from '@tanstack/react-query';
import type { ChangeHint } from '../../core/protocol/change-hints.ts';
import type { Viewer } from '../../core/protocol/sign-in.ts';
import { type Parameters, queryString, Refused, request, wasRefused } from './request.ts';

/** Tells whether a hint from the lab makes a reply out of date. */
export type Follows = (hint: ChangeHint) => boolean;

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: { follows: Follows };
  }
}

export type Reading<Reply> = UseQueryOptions<Reply>;

export function reading<Reply>(
  follows: Follows,
  url: string,
  parameters: Parameters = {},
): Reading<Reply> {
  const address = url + queryString(parameters);
  return {
    queryKey: [address],
    queryFn: ({ signal }) => request(address, { signal }),
    meta: { follows },
  };
}

export const viewer = reading<Viewer>(() => false, '/api/session');

const RETRIES = 2;

export const client: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // Hints say when to read again.
      staleTime: Number.POSITIVE_INFINITY,
      retry: (failures, error) =>
        failures < RETRIES &&
        !(error instanceof Refused && error.status < 500 && error.status !== 429),
      // A lab on this machine is within reach even when the browser believes itself offline.
      networkMode: 'always',
    },
    mutations: { networkMode: 'always' },
  },
  queryCache: new QueryCache({
    onError(error) {
      if (wasRefused(error, 401)) void client.invalidateQueries({ queryKey: viewer.queryKey });
    },
  }),
});
