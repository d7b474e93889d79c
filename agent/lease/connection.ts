import pRetry from 'p-retry';
import type { Logger } from 'pino';
import * as z from 'zod';
import { FENCE_HEADER } from '../../core/api/lease.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import { HOW_TO_UPDATE, problemSchema } from '../../core/protocol/http.ts';

export interface Connection {
  url: string;
  token: string;
  /** Of this agent's vklab. */
  version: string;
  logger: Logger;
}

export interface Call<T> {
  method: 'GET' | 'POST' | 'PUT';
  path: string;
  /** Sent as JSON, unless it is a Blob. */
  body: unknown;
  fence?: number;
  /** For one attempt, reading the reply included. */
  timeLimitMs?: number;
  read: (response: Response) => Promise<T>;
  signal: AbortSignal;
}

/** The lab understood the call and said no. Asking again would not help. */
export class Refusal extends LabError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The lab did not answer, or failed to. The same call may succeed later. */
class Outage extends LabError {}

const TIME_LIMIT_MS = 120_000;
const BACK_OFF = { minTimeout: 200, maxTimeout: 5000, randomize: true };

/** Makes a call until the lab answers it, however long the lab is away. */
export async function callPatiently<T>(connection: Connection, call: Call<T>): Promise<T> {
  const { url, logger } = connection;
  let wasAway = false;
  const reply = await pRetry(() => callOnce(connection, call), {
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

export async function callOnce<T>({ url, token }: Connection, call: Call<T>): Promise<T> {
  const timeLimit = AbortSignal.timeout(call.timeLimitMs ?? TIME_LIMIT_MS);
  try {
    const response = await fetch(`${url}/api/${call.path}`, {
      method: call.method,
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': call.body instanceof Blob ? call.body.type : 'application/json',
        ...(call.fence !== undefined && { [FENCE_HEADER]: String(call.fence) }),
      },
      body: call.body instanceof Blob ? call.body : JSON.stringify(call.body),
      signal: AbortSignal.any([call.signal, timeLimit]),
    });
    if (!response.ok) throw await failureOf(url, response);
    return await call.read(response);
  } catch (error) {
    call.signal.throwIfAborted();
    if (timeLimit.aborted) throw new Outage('The lab took too long to answer.');
    // Every failure of the network is a TypeError, with the reason in its cause.
    if (error instanceof TypeError) throw new Outage(messageOf(error.cause ?? error));
    if (error instanceof SyntaxError || error instanceof z.ZodError) {
      throw new LabError(
        `The reply of ${url} is not one that this version of vklab understands. ${HOW_TO_UPDATE}`,
      );
    }
    throw error;
  }
}

export function asJson<T>(schema: z.ZodType<T>): (response: Response) => Promise<T> {
  return async (response) => schema.parse(await response.json());
}

export async function asNothing(response: Response): Promise<void> {
  await response.arrayBuffer();
}

async function failureOf(url: string, response: Response): Promise<Error> {
  const { status } = response;
  const problem = problemSchema.safeParse(await response.json().catch(() => null));
  const message = problem.data?.message ?? `${url} answered with HTTP status ${status}.`;
  // A full disk, which is 507, lasts until someone sees to it.
  const passing = (status >= 500 && status !== 507) || status === 408 || status === 429;
  return passing ? new Outage(message) : new Refusal(status, message);
}
