import { once } from 'node:events';

/** For each folder, a promise that resolves when all who are queued for it are done. */
const queues = new Map<string, Promise<unknown>>();

interface LockRequest {
  /** Holds the sources and workspaces, and this process has it locked. */
  folder: string;
  onWait?: () => void;
  signal: AbortSignal;
}

/** The tasks on a host's GPUs share their sources, their workspaces and the cores: one builds at a time. */
export async function withBuildLock<T>(
  { folder, onWait, signal }: LockRequest,
  work: () => Promise<T>,
): Promise<T> {
  const ahead = queues.get(folder);
  if (ahead) onWait?.();
  const result = waitFor(ahead, signal).then(work);
  // If this caller aborts while it waits, the next must still wait for those ahead.
  const end = Promise.allSettled([ahead, result]).then(() => {
    if (queues.get(folder) === end) queues.delete(folder);
  });
  queues.set(folder, end);
  return result;
}

async function waitFor(ahead: Promise<unknown> | undefined, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const waited = new AbortController();
  await Promise.race([ahead, once(signal, 'abort', { signal: waited.signal })]);
  waited.abort();
  signal.throwIfAborted();
}
