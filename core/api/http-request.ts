// The dashboard runs this file, so it imports only types. The schemas would make its script larger.
import type { Route, RouteArguments } from './route-table.ts';

/** A request that makes something does so once for each value of this header. */
export const IDEMPOTENCY_HEADER = 'idempotency-key';

/** `randomUUID` is missing from a page that is served without TLS. */
export function newIdempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

/** Such as `?op=ADD`. What is empty is left out. */
export function queryString(query: object): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? '') !== '');
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

/** For a link to a route. */
export function pathOf<R extends Route>(route: R, ...[input]: RouteArguments<R>): string {
  return httpRequestOf(route, input).path;
}

interface HttpRequest {
  path: string;
  method: string;
  headers: Record<string, string>;
  body?: string | Blob;
}

/** What to give `fetch`. Each client checks the type of `input` in its own signature. */
export function httpRequestOf(route: Route, input: object = {}): HttpRequest {
  const { query, body, ...params }: Record<string, unknown> = { ...input };
  const [method = '', pattern = ''] = route.split(' ');
  // Each value stays one segment, whatever it holds.
  const filled = pattern.replace(/:(\w+)/g, (_, name) => encodeURIComponent(String(params[name])));
  const target = { method, path: filled + queryString(query ?? {}) };
  if (body === undefined) return { ...target, headers: {} };
  if (body instanceof Blob) return { ...target, headers: { 'content-type': body.type }, body };
  return { ...target, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}
