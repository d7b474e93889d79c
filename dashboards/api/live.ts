import type { Query, QueryFilters } from '@tanstack/react-query';
import { useEffect, useState, useSyncExternalStore } from 'react';
import { pathOf } from '../../core/api/http-request.ts';
import type { ChangeHint } from '../../core/protocol/live-updates.ts';
import { client, viewer } from './client.ts';

export type LiveStatus = 'connecting' | 'live' | 'lost';

const RECONNECT_MS = 2000;
const BETWEEN_READS_MS = 700;

/** Keeps what the page shows up to date, for as long as it can be seen. */
export function useLiveUpdates(): LiveStatus {
  const [connection, setConnection] = useState<LiveStatus>('connecting');
  // A browser has six connections to a host, and the streams of hidden tabs would use them up.
  const isHidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  useEffect(() => (isHidden ? undefined : listen(setConnection)), [isHidden]);
  return connection;
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener('visibilitychange', notify);
  return () => document.removeEventListener('visibilitychange', notify);
}

function listen(report: (connection: LiveStatus) => void): () => void {
  const take = batchHints();
  let stream: EventSource;
  let retry: number | undefined;

  function connect(): void {
    stream = new EventSource(pathOf('GET /api/events'));
    stream.onopen = () => {
      report('live');
      // Nothing is replayed, so anything may have changed.
      void readAgain({});
    };
    stream.onmessage = ({ data }) => void take(JSON.parse(data));
    stream.onerror = () => {
      report('lost');
      // The browser would give up for good on a proxy's 502, or on a session that has ended.
      stream.close();
      retry = window.setTimeout(connect, RECONNECT_MS);
      void client.invalidateQueries({ queryKey: viewer.queryKey });
    };
  }

  connect();
  return () => {
    stream.close();
    clearTimeout(retry);
  };
}

/** Takes hints at any rate, and reads what they outdate in one round after another. */
function batchHints(): (hint: ChangeHint) => Promise<void> {
  const waiting: ChangeHint[] = [];
  let isReading = false;
  return async (hint) => {
    waiting.push(hint);
    if (isReading) return;
    isReading = true;
    while (waiting.length > 0) {
      const hints = waiting.splice(0);
      await readAgain({ predicate: ({ meta }: Query) => hints.some((it) => meta?.follows(it)) });
      await new Promise((resolve) => setTimeout(resolve, BETWEEN_READS_MS));
    }
    isReading = false;
  };
}

async function readAgain(filters: QueryFilters): Promise<void> {
  // A read that is under way may have left before the change.
  await client.cancelQueries(filters);
  await client.invalidateQueries(filters);
}
