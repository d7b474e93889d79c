import {
  httpRequestOf,
  IDEMPOTENCY_HEADER,
  newIdempotencyKey,
} from '../../core/api/http-request.ts';
import type { Route, RouteArguments, RouteReply } from '../../core/api/route-table.ts';

/** The lab refused a request. The message is written for a person. */
export class RefusedRequest extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function wasRefused(error: unknown, status: number): boolean {
  return error instanceof RefusedRequest && error.status === status;
}

/** The reply is trusted to fit its route: the lab that served this page has checked it. */
export function request<R extends Route>(
  route: R,
  ...[input]: RouteArguments<R, { signal?: AbortSignal }>
): Promise<RouteReply<R>> {
  const { path, ...init } = httpRequestOf(route, input);
  return fetchJson(path, { ...init, signal: input?.signal });
}

export async function fetchJson<Reply>(path: string, init: RequestInit): Promise<Reply> {
  const response = await fetch(path, init).catch((cause: unknown) => {
    throw new Error('The lab does not answer. Check your connection, and that it runs.', { cause });
  });
  // A proxy's error page is not JSON, and neither is a 204.
  const isJson = response.headers.get('content-type')?.includes('json');
  const body = isJson ? await response.json() : null;
  if (response.ok) return body;
  throw new RefusedRequest(
    response.status,
    body?.message ?? `The lab answered ${response.status}.`,
  );
}

/** The idempotency keys of requests that got no reply. Pressing the button again reuses the key. */
const unanswered = new Map<string, string>();

export async function post<R extends Route & `POST ${string}`>(
  route: R,
  ...[input]: RouteArguments<R>
): Promise<RouteReply<R>> {
  const { path, ...init } = httpRequestOf(route, { body: {}, ...input });
  const which = path + init.body;
  const key = unanswered.get(which) ?? newIdempotencyKey();
  unanswered.set(which, key);
  const headers = { ...init.headers, [IDEMPOTENCY_HEADER]: key };
  const reply = await fetchJson<RouteReply<R>>(path, { ...init, headers });
  unanswered.delete(which);
  return reply;
}
