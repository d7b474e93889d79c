import { setTimeout as delay } from 'node:timers/promises';
import pRetry from 'p-retry';
import type * as z from 'zod';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import { IDEMPOTENCY_HEADER, newIdempotencyKey, problemSchema } from '../../core/protocol/http.ts';

export interface LabAddress {
  url: string;
  token: string;
  /** Where the token came from, such as `VKLAB_TOKEN`, for when the lab refuses it. */
  tokenSource: string;
}

export interface Call {
  method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  body?: { type: string; content: string | Blob };
  signal?: AbortSignal | undefined;
  idempotencyKey?: string;
}

/** The lab did not answer, or failed to. The same call may succeed later. */
export class UnreachableError extends LabError {}

/** The call broke off, or met a lab or a proxy that was unavailable for the moment. */
class InterruptedError extends UnreachableError {}

const UNAVAILABLE = [502, 503, 504];

/** About eight seconds in all, in which a lab can restart. */
const BACK_OFF = { retries: 5, minTimeout: 250 };

/**
 * Makes a call again when it was interrupted, with one key for all tries, so that the lab does it
 * once. A lab that was not there at the first try is not waited for.
 */
export function withRetries<T>(
  attempt: (idempotencyKey: string) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const key = newIdempotencyKey();
  return pRetry(() => attempt(key), {
    ...BACK_OFF,
    signal,
    shouldRetry: ({ error, attemptNumber }) =>
      error instanceof (attemptNumber === 1 ? InterruptedError : UnreachableError),
  });
}

export function json(value: unknown): Call['body'] {
  return { type: 'application/json', content: JSON.stringify(value) };
}

/** How often a call is made again when the lab says that it came too soon. */
const WAITS = 5;

/** Calls a route, and turns every way of failing into one message for a person. */
export async function call(lab: LabAddress, path: string, options: Call = {}): Promise<Response> {
  const { signal } = options;
  for (let waits = 0; ; waits++) {
    const response = await send(lab, path, options);
    if (response.ok) return response;
    const error = await refusal(lab, response);
    const seconds = Number(response.headers.get('retry-after'));
    if (response.status !== 429 || !seconds || waits === WAITS) throw error;
    await delay(seconds * 1000, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

function send(lab: LabAddress, path: string, options: Call): Promise<Response> {
  const { method, body, signal, idempotencyKey } = options;
  const headers = {
    authorization: `Bearer ${lab.token}`,
    ...(body && { 'content-type': body.type }),
    ...(idempotencyKey && { [IDEMPOTENCY_HEADER]: idempotencyKey }),
  };
  return fetch(`${lab.url}/api/${path}`, { method, headers, body: body?.content, signal }).catch(
    (error: unknown) => unreachable(lab, error, signal),
  );
}

export async function callForJson<T>(
  lab: LabAddress,
  path: string,
  schema: z.ZodType<T>,
  options: Call = {},
): Promise<T> {
  const response = await call(lab, path, options);
  const body: unknown = await response.json().catch((error: unknown) => {
    return error instanceof SyntaxError ? null : unreachable(lab, error, options.signal);
  });
  const reply = schema.safeParse(body);
  if (reply.success) return reply.data;
  throw new LabError(`The reply of ${lab.url} is not one that this version of vklab understands.`);
}

function unreachable(lab: LabAddress, error: unknown, signal: AbortSignal | undefined): never {
  signal?.throwIfAborted();
  // fetch says only "fetch failed", and keeps the reason in the cause.
  const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
  const reason = cause?.code ?? messageOf(cause ?? error);
  const Failure = ['ECONNREFUSED', 'ENOTFOUND'].includes(reason)
    ? UnreachableError
    : InterruptedError;
  throw new Failure(`Cannot reach the lab at ${lab.url} (${reason}).`);
}

async function refusal(lab: LabAddress, response: Response): Promise<Error> {
  const { status } = response;
  const problem = problemSchema.safeParse(await response.json().catch(() => null));
  const message = problem.data?.message ?? `${lab.url} answered with HTTP status ${status}.`;
  if (status === 401 || status === 403)
    return new InputError(`${message} Check ${lab.tokenSource}.`);
  if (UNAVAILABLE.includes(status)) return new InterruptedError(message);
  if (status >= 500 || status === 429) return new UnreachableError(message);
  return new InputError(message);
}
