import type { Logger } from 'pino';
import type { FileStore } from './files/file-store.ts';
import type { Github } from './github-client/client.ts';
import type { Wakeups } from './leases/wakeups.ts';
import type { Mirrors } from './mirrors/mirrors.ts';
import type { Repeat, Send } from './queues/queues.ts';
import type { Settings } from './settings.ts';
import type { BundleStore } from './store/bundles.ts';
import type { Database } from './store/database.ts';
import type { Locks } from './store/locks.ts';

/** What the routes and the queues' steps work with. */
export interface Lab {
  settings: Pick<
    Settings,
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
  send: Send;
  repeat: Repeat;
  wakeups: Wakeups;
  files: FileStore;
  mirrors: Mirrors;
  bundles: BundleStore;
  github: Github;
  log: Logger;
  /** The clock of schedules. Leases go by the database's. */
  now: () => number;
  /** Aborts when the lab stops. */
  stopping: AbortSignal;
}
