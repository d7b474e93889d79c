import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { type DestinationStream, type Logger, pino } from 'pino';
import {
  type BuiltInTokens,
  chooseBuiltInTokens,
  requireSuppliedTokens,
} from './access/built-in-tokens.ts';
import { listen } from './api/listener.ts';
import type { Lab } from './lab.ts';
import type { LabLifetime } from './local-lab-discovery.ts';
import type { OrchestratorSettings } from './settings.ts';
import { supervisePrivatePostgres } from './store/postgres-supervisor.ts';

export interface OrchestratorOptions extends OrchestratorSettings, LabLifetime {
  /** The caller makes sure that no other lab uses it. */
  dataFolder: string;
  /** The folder of Prisma's migrations. */
  migrations: string;
  /** The folder of the built dashboard. */
  dashboard: string;
  /** The agent, bundled into one file. */
  agentFile: string;
  version: string;
  /** Takes the log, a line of JSON at a time. */
  logTo: DestinationStream;
  /** The clock by which nights come due and requests to GitHub are paced. */
  now?: () => number;
  /** Turns a job's evidence into its result. */
  judge?: Lab['judge'];
  /** It answers requests and does no work of its own: no run goes on, and nothing is removed. */
  apiOnly?: boolean;
  /** Told how an agent will join, a second before the lab serves. */
  onListening?: (invitation: { url: string; joinToken: string }) => void;
}

export interface Orchestrator extends BuiltInTokens {
  url: string;
  /** Aborts, with the reason, when the lab can serve no more and should be closed. */
  failure: AbortSignal;
  /** Leaves leases open, so that agents carry on when the lab is back. */
  close: () => Promise<void>;
}

export type Cleanup = () => Promise<void>;

/** On a large machine V8 lets garbage grow to three times what is in use before it collects it. */
const SPARING_HEAP = '--heap-growing-percent=25';

/** Resolves when the lab serves. When it can't start, it leaves nothing running. */
export async function startOrchestrator(options: OrchestratorOptions): Promise<Orchestrator> {
  setFlagsFromString(SPARING_HEAP);
  const log = pino({ level: options.logLevel }, options.logTo);
  const cleanups: Cleanup[] = [];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= runInReverse(cleanups, log);
    return closing;
  };
  try {
    return { ...(await start(options, log, (cleanup) => cleanups.push(cleanup))), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function start(
  options: OrchestratorOptions,
  log: Logger,
  defer: (cleanup: Cleanup) => void,
): Promise<Omit<Orchestrator, 'close'>> {
  const { dataFolder } = options;
  if (options.bucket) requireSuppliedTokens(options);
  const listener = await listen(options.host, options.port);
  defer(listener.close);
  const tokens = await chooseBuiltInTokens(options);
  options.onListening?.({ url: listener.url, joinToken: tokens.joinToken });

  const failure = new AbortController();
  let { databaseUrl } = options;
  if (!databaseUrl) {
    const postgres = await supervisePrivatePostgres(join(dataFolder, 'postgres'), log, (reason) =>
      failure.abort(reason),
    );
    defer(postgres.stop);
    databaseUrl = postgres.url;
  }
  // Most of the lab's code is loaded only now, while an agent that starts with it loads its own.
  const { startServices } = await import('./services.ts');
  await startServices(options, { listener, tokens, databaseUrl, log, defer });
  log.info({ url: listener.url, queues: options.redisUrl ? 'redis' : 'postgres' }, 'Serving');
  return { url: listener.url, failure: failure.signal, ...tokens };
}

async function runInReverse(cleanups: Cleanup[], log: Logger): Promise<void> {
  for (const cleanup of cleanups.toReversed()) {
    await cleanup().catch((err: unknown) => log.error({ err }, 'A part did not stop cleanly'));
  }
}
