import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { isMalformedReply, readReply, refusalMessageOf } from '../../core/api/http-reply.ts';
import { httpRequestOf } from '../../core/api/http-request.ts';
import { FENCE_HEADER } from '../../core/api/lease.ts';
import type { Route, RouteInput, RouteReply } from '../../core/api/route-table.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import { HOW_TO_UPDATE } from '../../core/protocol/http.ts';

export interface AgentConnection {
  url: string;
  token: string;
  /** Of this agent's vklab. */
  version: string;
  logger: Logger;
}

export interface CallOptions {
  signal: AbortSignal;
  fence?: number;
  /** For one attempt, reading the reply included. */
  timeLimitMs?: number;
  /** The file for a reply that is not JSON. Saving it is part of the attempt. */
  saveTo?: string;
  onResponse?: (response: Response) => void;
}

/** The lab understood the call and said no. Asking again would not help. */
export class RefusedCall extends LabError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The lab did not answer, or failed to. The same call may succeed later. */
class Outage extends LabError {}

const TIME_LIMIT_MS = 120_000;
/** Enough for a large bundle or pack over a slow line. */
const TRANSFER_TIME_LIMIT_MS = 30 * 60_000;
const BACK_OFF = { minTimeout: 200, maxTimeout: 5000, randomize: true };

/** Makes a call until the lab answers it, however long the lab is away. */
export async function callPatiently<R extends Route>(
  connection: AgentConnection,
  route: R,
  call: RouteInput<R> & CallOptions,
): Promise<RouteReply<R>> {
  const { url, logger } = connection;
  let wasAway = false;
  const reply = await pRetry(() => callOnce(connection, route, call), {
    ...BACK_OFF,
    retries: Number.POSITIVE_INFINITY,
    signal: call.signal,
    shouldRetry: ({ error }) => error instanceof Outage,
    onFailedAttempt: ({ error }) => {
      if (wasAway || !(error instanceof Outage)) return;
      wasAway = true;
      logger.warn({ url, reason: error.message }, 'cannot reach the lab, and will keep trying');
    },
  });
  if (wasAway) logger.info({ url }, 'reached the lab again');
  return reply;
}

export async function callOnce<R extends Route>(
  { url, token }: AgentConnection,
  route: R,
  call: RouteInput<R> & CallOptions,
): Promise<RouteReply<R>> {
  const { path, headers, ...init } = httpRequestOf(route, call);
  const isTransfer = call.saveTo !== undefined || init.body instanceof Blob;
  const usualLimitMs = isTransfer ? TRANSFER_TIME_LIMIT_MS : TIME_LIMIT_MS;
  const timeLimit = AbortSignal.timeout(call.timeLimitMs ?? usualLimitMs);
  try {
    const response = await fetch(url + path, {
      ...init,
      headers: {
        ...headers,
        authorization: `Bearer ${token}`,
        ...(call.fence !== undefined && { [FENCE_HEADER]: String(call.fence) }),
      },
      signal: AbortSignal.any([call.signal, timeLimit]),
    });
    if (!response.ok) throw await failureOf(url, response);
    call.onResponse?.(response);
    if (call.saveTo) await pipeline(response.body ?? [], createWriteStream(call.saveTo));
    return await readReply(route, response);
  } catch (error) {
    call.signal.throwIfAborted();
    if (timeLimit.aborted) throw new Outage('The lab took too long to answer.');
    // Every failure of the network is a TypeError, with the reason in its cause.
    if (error instanceof TypeError) throw new Outage(messageOf(error.cause ?? error));
    if (isMalformedReply(error)) {
      throw new LabError(
        `The reply of ${url} is not one that this version of vklab understands. ${HOW_TO_UPDATE}`,
      );
    }
    throw error;
  }
}

async function failureOf(url: string, response: Response): Promise<Error> {
  const { status } = response;
  const message = await refusalMessageOf(url, response);
  // A full disk, which is 507, lasts until someone sees to it.
  const isTemporary = (status >= 500 && status !== 507) || status === 408 || status === 429;
  return isTemporary ? new Outage(message) : new RefusedCall(status, message);
}
