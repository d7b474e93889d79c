import { once } from 'node:events';

/** By folder, when all who have asked for it so far will be done. */
const lines = new Map<string, Promise<unknown>>();

interface Turn {
  /** Holds the sources and workspaces, and this process has it locked. */
  folder: string;
  onWait: () => void;
  signal: AbortSignal;
}

/** The tasks on a host's GPUs share their sources, their workspaces and the cores: one builds at a time. */
export async function withBuildLock<T>(
  { folder, onWait, signal }: Turn,
  work: () => Promise<T>,
): Promise<T> {
  const ahead = lines.get(folder);
  if (ahead) onWait();
  const result = waitFor(ahead, signal).then(work);
  // One that gives up waiting must not let the next in early.
  const end = Promise.allSettled([ahead, result]).then(() => {
    if (lines.get(folder) === end) lines.delete(folder);
  });
  lines.set(folder, end);
  return result;
}

async function waitFor(ahead: Promise<unknown> | undefined, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const waited = new AbortController();
  await Promise.race([ahead, once(signal, 'abort', { signal: waited.signal })]);
  waited.abort();
  signal.throwIfAborted();
}
