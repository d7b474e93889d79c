import type { Logger } from 'pino';
import type { FileStore } from './files/file-store.ts';
import type { GithubClient } from './github-client/client.ts';
import type { Mirrors } from './mirrors/mirrors.ts';
import type { RepeatHint, SendHint } from './queues/queues.ts';
import type { OrchestratorSettings } from './settings.ts';
import type { BundleStore } from './store/bundles.ts';
import type { Database } from './store/database.ts';
import type { Locks } from './store/locks.ts';
import type { Wakeups } from './store/wakeups.ts';

/** What the routes and the queues' steps work with. */
export interface Lab {
  settings: Pick<
    OrchestratorSettings,
    | 'leaseSeconds'
    | 'publicRead'
    | 'deviceWaitSeconds'
    | 'builderWaitSeconds'
    | 'checkSeconds'
    | 'requestsPerSecond'
    | 'retention'
    | 'digestUrl'
  > & {
    /** The lab will end with one command's run, so it starts no night by itself. */
    unlisted?: boolean;
  };
  db: Database;
  locks: Locks;
  send: SendHint;
  repeat: RepeatHint;
  wakeups: Wakeups;
  files: FileStore;
  mirrors: Mirrors;
  bundles: BundleStore;
  github: GithubClient;
  log: Logger;
  /** The clock of schedules. Leases go by the database's. */
  now: () => number;
  /** Aborts when the lab stops. */
  stopping: AbortSignal;
}
