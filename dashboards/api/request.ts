import { IDEMPOTENCY_HEADER, newIdempotencyKey } from '../../core/protocol/http.ts';

/** The lab answered, and the answer is no. Its message is written for a person. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function wasRefused(error: unknown, status: number): boolean {
  return error instanceof Refused && error.status === status;
}

export type Parameters = Record<string, string | number | undefined>;

/** A tag for paths, which keeps each value within its own segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Such as `?op=ADD`. What is empty is left out. */
export function queryString(parameters: Parameters): string {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? '') !== '');
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `?${query}` : '';
}

export async function request<Reply>(url: string, init?: RequestInit): Promise<Reply> {
  const response = await fetch(url, init).catch((cause: unknown) => {
    throw new Error('The lab does not answer. Check your connection, and that it runs.', { cause });
  });
  // A proxy's error page is no JSON, and neither is a reply with nothing to say.
  const isJson = response.headers.get('content-type')?.includes('json');
  const body = isJson ? await response.json() : null;
  if (response.ok) return body;
  throw new Refused(response.status, body?.message ?? `The lab answered ${response.status}.`);
}

/** The keys of requests that may have been done without a reply. Pressing again sends the same. */
const unanswered = new Map<string, string>();

export async function post<Reply>(url: string, content: object = {}): Promise<Reply> {
  const body = JSON.stringify(content);
  const which = url + body;
  const key = unanswered.get(which) ?? newIdempotencyKey();
  unanswered.set(which, key);
  const headers = { 'content-type': 'application/json', [IDEMPOTENCY_HEADER]: key };
  const reply = await request<Reply>(url, { method: 'POST', headers, body });
  unanswered.delete(which);
  return reply;
}
