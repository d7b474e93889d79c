import type { Logger } from 'pino';
import { judgeJob } from '../core/suites/judge.ts';
import { type BuiltInTokens, installBuiltInTokens } from './access/built-in-tokens.ts';
import { buildApp } from './api/app.ts';
import type { HttpListener } from './api/listener.ts';
import { GithubClient } from './github-client/client.ts';
import type { Lab } from './lab.ts';
import { announce } from './local-lab-discovery.ts';
import { Metrics } from './metrics/metrics.ts';
import type { Cleanup, OrchestratorOptions } from './orchestrator.ts';
import { stepsOf } from './queue-steps.ts';
import { connectBackend } from './queues/backend.ts';
import { openQueues } from './queues/queues.ts';
import { extendDeadlinesAfterOutage, startReconciler } from './reconciler.ts';
import { scheduleRetention } from './retention/apply-retention.ts';
import { RUN_HOOKS } from './run-hooks.ts';
import { openStorage } from './storage/open-storage.ts';
import { AdvisoryLocks } from './store/advisory-locks.ts';
import { BundleStore } from './store/bundles.ts';
import { openDatabase } from './store/database.ts';
import { migrate } from './store/migrations.ts';
import { Wakeups } from './store/wakeups.ts';

interface Foundation {
  listener: HttpListener;
  tokens: BuiltInTokens;
  databaseUrl: string;
  log: Logger;
  defer: (cleanup: Cleanup) => void;
}

/** Starts the storage, the queues and the API, on a port and a database that are there already. */
export async function startServices(
  options: OrchestratorOptions,
  { listener, tokens, databaseUrl, log, defer }: Foundation,
): Promise<void> {
  const { dataFolder } = options;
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
}
