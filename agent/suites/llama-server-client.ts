import { setTimeout as delay } from 'node:timers/promises';
import type { ServerReply } from '../../core/engine/process/execution.ts';
import type { Launch } from '../../core/engine/process/launch.ts';
import { LabError } from '../../core/errors.ts';
import type { Invocation } from '../platforms/process.ts';
import type { Transport } from '../transports/transport.ts';
import type { LayerEventReader } from './layer-event-reader.ts';

interface Caller {
  transport: Transport;
  log: (line: string) => void;
  signal: AbortSignal;
}

// Requests are sent by the host's own curl, through the transport. So they get to a server behind
// ssh or in a sandbox, and the agent never connects to a place that tested code has named.

const POLL_MS = 20;

export async function hasCurl({ transport, signal }: Caller): Promise<boolean> {
  const invocation = { file: 'curl', args: ['--version'], env: {}, onLine: () => {}, signal };
  try {
    return (await transport.run(invocation)).code === 0;
  } catch (error) {
    if (error instanceof LabError) return false;
    throw error;
  }
}

/**
 * Sends the requests of a launch's client once its server listens, and adds what they bring to
 * `replies`. Gives whether the server has done its work and may be stopped.
 */
export async function sendRequests(
  { client, cwd }: Launch,
  replies: ServerReply[],
  caller: Caller,
  events?: LayerEventReader,
): Promise<boolean> {
  if (!client) return false;
  while (!client.isListening() && !caller.signal.aborted) await delay(POLL_MS);
  for (let args = client.nextRequest(replies); args; args = client.nextRequest(replies)) {
    const body = await curl({ args, cwd }, caller);
    // The server is dying or stuck. Stopping it now would hide which.
    if (body === null) return false;
    await events?.catchUp();
    replies.push({ body, peakBytes: events?.recording.lastAllocation?.peakBytes ?? null });
  }
  return true;
}

/** The reply, which is one line, or null if none came. */
async function curl(
  invocation: Pick<Invocation, 'args' | 'cwd'>,
  { transport, log, signal }: Caller,
): Promise<string | null> {
  if (signal.aborted) return null;
  let body = '';
  const onLine: Invocation['onLine'] = (line, stream) => {
    if (stream === 'stdout') body ||= line;
    else log(line);
  };
  const { code } = await transport.run({ ...invocation, file: 'curl', env: {}, onLine, signal });
  return code === 0 ? body : null;
}
