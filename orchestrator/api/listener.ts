import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { InputError, messageOf } from '../../core/errors.ts';

/** Time for a whole request to arrive. A pack may be 1 GiB. */
const REQUEST_TIMEOUT_MS = 30 * 60_000;
/** Longer than the usual proxy's, so that it is never the lab that closes a connection in use. */
const KEEP_ALIVE_MS = 72_000;
const CLOSE_WAIT_MS = 2000;

const LOOPBACK_OF: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export interface HttpListener {
  /** Where this machine reaches the lab. */
  url: string;
  serve: (handler: RequestListener) => void;
  close: () => Promise<void>;
}

const unavailable: RequestListener = (_request, response) => {
  response.writeHead(503, { 'content-type': 'application/json', connection: 'close' });
  response.end(JSON.stringify({ message: 'The lab is starting or stopping.' }));
};

/** Takes the port before anything slow has started, and answers 503 until there is a handler. */
export async function listen(host: string, port: number): Promise<HttpListener> {
  let handler = unavailable;
  const timeouts = { requestTimeout: REQUEST_TIMEOUT_MS, keepAliveTimeout: KEEP_ALIVE_MS };
  const server = createServer(timeouts, (request, response) => handler(request, response));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new InputError(
      (error as NodeJS.ErrnoException).code === 'EADDRINUSE'
        ? `Port ${port} on ${host} is already in use. Choose another with --port or VKLAB_PORT.`
        : `Cannot listen on ${host}, port ${port} (VKLAB_HOST, VKLAB_PORT): ${messageOf(error)}`,
    );
  }
  return {
    url: urlOf(server.address() as AddressInfo),
    serve: (next) => {
      handler = next;
    },
    close: async () => {
      handler = unavailable;
      if (server.listening) await drain(server);
    },
  };
}

function urlOf({ address, port }: AddressInfo): string {
  const host = LOOPBACK_OF[address] ?? address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

async function drain(server: Server): Promise<void> {
  // `close` drops only the connections that are idle at that moment.
  const sweep = setInterval(() => server.closeIdleConnections(), 20);
  const deadline = setTimeout(() => server.closeAllConnections(), CLOSE_WAIT_MS);
  await once(server.close(), 'close');
  clearInterval(sweep);
  clearTimeout(deadline);
}
