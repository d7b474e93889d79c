import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { RequestRefusal } from '../refusal.ts';

/** The rate is an average over this time, so that a page may make all its calls at once. */
const WINDOW_SECONDS = 10;

/** How many counters are kept. The least recently used is forgotten first. */
const COUNTERS = 50_000;

/** For the `config` of a route that must answer however many others share the caller's address. */
export const UNLIMITED = { rateLimit: false } as const;

/** Limits each caller on each route. It comes after the guard, and before the body is read. */
export async function limitRates(app: FastifyInstance, requestsPerSecond: number): Promise<void> {
  await app.register(rateLimit, {
    max: Math.round(requestsPerSecond * WINDOW_SECONDS),
    timeWindow: WINDOW_SECONDS * 1000,
    cache: COUNTERS,
    keyGenerator: keyOf,
    errorResponseBuilder: (_request, { after, max }) =>
      new RequestRefusal(
        429,
        `This route takes ${max} requests in ${WINDOW_SECONDS} seconds from one caller. Try again in ${after}.`,
      ),
  });
}

/**
 * A whole fleet may be behind one address, so only strangers go by theirs. Routes count apart, so
 * that an agent's uploads can't crowd out the heartbeats that keep its lease.
 */
function keyOf({ caller, ip, method, routeOptions }: FastifyRequest): string {
  const who = caller ? `${caller.via} ${caller.tokenId ?? caller.name}` : `address ${ip}`;
  return `${method} ${routeOptions.url} ${who}`;
}
