import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { type DestinationStream, type Logger, pino } from 'pino';
import { judgeJob } from '../core/suites/judge.ts';
import {
  type BuiltInTokens,
  chooseBuiltInTokens,
  installBuiltInTokens,
  requireSuppliedTokens,
} from './access/built-in-tokens.ts';
import { buildApp } from './api/app.ts';
import { listen } from './api/listener.ts';
import { GithubClient } from './github-client/client.ts';
import type { Lab } from './lab.ts';
import { announce, type LabLifetime } from './local-lab-discovery.ts';
import { Metrics } from './metrics/metrics.ts';
import { stepsOf } from './queue-steps.ts';
import { connectBackend } from './queues/backend.ts';
import { openQueues } from './queues/queues.ts';
import { extendDeadlinesAfterOutage, startReconciler } from './reconciler.ts';
import { scheduleRetention } from './retention/apply-retention.ts';
import { RUN_HOOKS } from './run-hooks.ts';
import type { OrchestratorSettings } from './settings.ts';
import { openStorage } from './storage/open-storage.ts';
import { AdvisoryLocks } from './store/advisory-locks.ts';
import { BundleStore } from './store/bundles.ts';
import { openDatabase } from './store/database.ts';
import { migrate } from './store/migrations.ts';
import { supervisePrivatePostgres } from './store/postgres-supervisor.ts';
import { Wakeups } from './store/wakeups.ts';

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

type Cleanup = () => Promise<void>;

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
  await migrate(databaseUrl, options.migrations);
  const db = openDatabase(databaseUrl, log);
  defer(() => db.$disconnect());
  const { files, mirrors, close } = await openStorage(db, { ...options, databaseUrl }, log);
  defer(close);
  await installBuiltInTokens(db, options, tokens);

  const backend = await connectBackend(databaseUrl, options.redisUrl, log);
  defer(backend.close);
  const queues = openQueues(backend, log);
  defer(queues.close);
  const { now = Date.now, judge = judgeJob } = options;
  const stopping = new AbortController();
  defer(async () => stopping.abort());
  const locks = new AdvisoryLocks(databaseUrl, log);
  defer(() => locks.close());
  const github = new GithubClient(options.github, { db, now });
  defer(async () => github.close());
  const lab: Lab = {
    settings: options,
    db,
    locks,
    send: queues.send,
    repeat: queues.repeat,
    wakeups: new Wakeups(databaseUrl, log),
    files,
    mirrors,
    bundles: new BundleStore(files),
    github,
    judge,
    hooks: RUN_HOOKS,
    log,
    now,
    stopping: stopping.signal,
  };
  const metrics = new Metrics({ db, dataFolder, checkQueues: backend.check }, options.version);
  if (!options.apiOnly) {
    // First, since an expiry may still be queued from before the outage.
    await extendDeadlinesAfterOutage(lab);
    queues.work(metrics.timed(stepsOf(lab)), { onDemand: options.unlisted });
    defer(startReconciler(lab));
    defer(scheduleRetention(lab));
  }

  const app = await buildApp(lab, {
    ...options,
    checkQueues: backend.check,
    metrics,
    hasDocsPage: !(options.unlisted || options.apiOnly),
  });
  listener.serve(app.routing);
  defer(async () => {
    // Requests need the database to finish, and long polls finish only when they are woken.
    await Promise.all([listener.close(), lab.wakeups.close()]);
    await app.close();
  });
  if (!options.apiOnly) defer(await announce(dataFolder, listener.url, options));
  log.info({ url: listener.url, queues: options.redisUrl ? 'redis' : 'postgres' }, 'Serving');
  return { url: listener.url, failure: failure.signal, ...tokens };
}

async function runInReverse(cleanups: Cleanup[], log: Logger): Promise<void> {
  for (const cleanup of cleanups.toReversed()) {
    await cleanup().catch((err: unknown) => log.error({ err }, 'A part did not stop cleanly'));
  }
}
