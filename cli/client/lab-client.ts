import { openAsBlob } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import pRetry from 'p-retry';
import { isMalformedReply, readReply, refusalMessageOf } from '../../core/api/http-reply.ts';
import {
  httpRequestOf,
  IDEMPOTENCY_HEADER,
  newIdempotencyKey,
} from '../../core/api/http-request.ts';
import type { Route, RouteArguments, RouteReply } from '../../core/api/route-table.ts';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import { PACK_TYPE } from '../../core/protocol/run.ts';

export interface LabAddress {
  url: string;
  token: string;
  /** Where the token came from, such as `VKLAB_TOKEN`, for when the lab refuses it. */
  tokenSource: string;
}

/** The lab did not answer, or failed to. The same call may succeed later. */
export class UnreachableError extends LabError {}

/** The call broke off, or met a lab or a proxy that was unavailable for the moment. */
class InterruptedError extends UnreachableError {}

const UNAVAILABLE = [502, 503, 504];

/** About eight seconds in all, in which a lab can restart. */
const BACK_OFF = { retries: 5, minTimeout: 250 };

/** How often a call is made again when the lab says that it came too soon. */
const RATE_LIMIT_WAITS = 5;

type CallArguments<R extends Route> = RouteArguments<R, { signal?: AbortSignal | undefined }>;

/** A lab's API, as a person with a token uses it. Each failure becomes one message for a person. */
export class LabClient {
  readonly #lab: LabAddress;

  constructor(lab: LabAddress) {
    this.#lab = lab;
  }

  get url(): string {
    return this.#lab.url;
  }

  call<R extends Route>(route: R, ...[input]: CallArguments<R>): Promise<RouteReply<R>> {
    return this.#call(route, input ?? {}, {});
  }

  /**
   * Makes a call again when it was interrupted. All tries have one idempotency key, so the lab does
   * it once. A lab that was not there at the first try is not waited for.
   */
  callWithRetries<R extends Route>(route: R, ...[input]: CallArguments<R>): Promise<RouteReply<R>> {
    const headers = { [IDEMPOTENCY_HEADER]: newIdempotencyKey() };
    return pRetry(() => this.#call(route, input ?? {}, headers), {
      ...BACK_OFF,
      signal: input?.signal,
      shouldRetry: ({ error, attemptNumber }) =>
        error instanceof (attemptNumber === 1 ? InterruptedError : UnreachableError),
    });
  }

  async uploadPack(name: string, packFile: string, signal?: AbortSignal): Promise<void> {
    const body = await openAsBlob(packFile, { type: PACK_TYPE });
    await this.callWithRetries('POST /api/repositories/:name/packs', { name, body, signal });
  }

  /** Cancels those that a night started, or the one by hand that began with this run. */
  async cancelBisectionsOf(runId: string, signal?: AbortSignal): Promise<void> {
    const { bisections } = await this.call('GET /api/runs/:id/regressions', { id: runId, signal });
    for (const { id } of bisections)
      await this.call('POST /api/bisections/:id/cancel', { id, signal });
  }

  /** The secret stands after the `#`, which a browser sends to no server and no proxy's log. */
  async signInLink(): Promise<{ url: string; expiresAt: string }> {
    const { secret, expiresAt } = await this.call('POST /api/session/links');
    return { url: `${this.url}/#sign-in=${secret}`, expiresAt };
  }

  async #call<R extends Route>(
    route: R,
    input: { signal?: AbortSignal | undefined },
    extraHeaders: Record<string, string>,
  ): Promise<RouteReply<R>> {
    const { url, token } = this.#lab;
    const { signal } = input;
    const { path, ...init } = httpRequestOf(route, input);
    const headers = { ...init.headers, ...extraHeaders, authorization: `Bearer ${token}` };
    const response = await send(this.#lab, path, { ...init, headers, signal });
    return readReply(route, response).catch((error: unknown) => {
      if (!isMalformedReply(error)) return unreachable(this.#lab, error, signal);
      throw new LabError(`The reply of ${url} is not one that this version of vklab understands.`);
    });
  }
}

/** Gives a successful response, after any waits that the lab's rate limit asks for. */
async function send(lab: LabAddress, path: string, init: RequestInit): Promise<Response> {
  const signal = init.signal ?? undefined;
  for (let waits = 0; ; waits++) {
    const response = await fetch(lab.url + path, init).catch((error: unknown) =>
      unreachable(lab, error, signal),
    );
    if (response.ok) return response;
    const error = await refusal(lab, response);
    const seconds = Number(response.headers.get('retry-after'));
    if (response.status !== 429 || !seconds || waits === RATE_LIMIT_WAITS) throw error;
    await delay(seconds * 1000, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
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
  const message = await refusalMessageOf(lab.url, response);
  if (status === 401 || status === 403)
    return new InputError(`${message} Check ${lab.tokenSource}.`);
  if (UNAVAILABLE.includes(status)) return new InterruptedError(message);
  if (status >= 500 || status === 429) return new UnreachableError(message);
  return new InputError(message);
}
