import { PassThrough, type Readable } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { hintSchema } from '../../../core/protocol/live-updates.ts';
import { guard } from '../../access/guard.ts';
import { READERS } from '../../access/rules.ts';
import { reaches } from '../../identity/rights.ts';
import type { Lab } from '../../lab.ts';
import { HINT_CHANNEL } from '../../store/live-updates.ts';
import { serve } from '../serve.ts';

/** Hints that come within this time go out together, and repeats among them once. */
const BATCH_MS = 250;
/** Shorter than the time after which proxies close a silent connection. */
const KEEP_ALIVE_MS = 15_000;
const RECONNECT_MS = 2000;

/** `x-accel-buffering` keeps nginx from holding events back. */
const HEADERS = { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' };

export function eventRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'GET /api/events', { ...READERS, exposeHeadRoute: false }, async (request, reply) =>
    reply.headers(HEADERS).send(await streamHints(lab, request)),
  );
}

/** Server-sent events of the hints that the caller may see. It ends whenever one could be missed. */
async function streamHints(lab: Lab, request: FastifyRequest): Promise<Readable> {
  const stream = new PassThrough();
  const pending = new Set<string>();
  const send = (text: string): void => {
    if (stream.writable) stream.write(text);
  };
  const unsubscribe = await lab.wakeups.subscribe(HINT_CHANNEL, (json) => {
    if (json === undefined) stream.end();
    else if (isVisible(json, request)) pending.add(json);
  });
  const batching = setInterval(() => {
    if (stream.writableNeedDrain) return;
    for (const json of pending) send(`data: ${json}\n\n`);
    pending.clear();
  }, BATCH_MS);
  // Rights can end while a stream is open.
  const checking = setInterval(() => {
    guard(lab, request).then(
      () => send(':\n\n'),
      () => stream.end(),
    );
  }, KEEP_ALIVE_MS);
  stream.once('close', () => {
    unsubscribe();
    clearInterval(batching);
    clearInterval(checking);
  });
  send(`retry: ${RECONNECT_MS}\n\n`);
  return stream;
}

/** A newer replica may send hints that this one does not know. */
function isVisible(json: string, { rights }: FastifyRequest): boolean {
  const hint = hintSchema.safeParse(JSON.parse(json)).data;
  if (!hint) return false;
  return hint.topic === 'fleet' || reaches(rights.read, hint.repository);
}
