import type { Logger } from 'pino';
import type { FrozenRun } from '../core/planning/job-spec.ts';
import type { PlannedJob } from '../core/planning/jobs.ts';
import type { NightJobStart } from '../core/planning/nightly-jobs.ts';
import type { judgeJob } from '../core/suites/judge.ts';
import type { FileStore } from './files/file-store.ts';
import type { GithubClient } from './github-client/client.ts';
import type { Mirrors } from './mirrors/mirrors.ts';
import type { RepeatHint, SendHint } from './queues/queues.ts';
import type { OrchestratorSettings } from './settings.ts';
import type { AdvisoryLocks } from './store/advisory-locks.ts';
import type { BundleStore } from './store/bundles.ts';
import type { Database, Transaction } from './store/database.ts';
import type { Job, Night, Run } from './store/generated/client.ts';
import type { JobEnding } from './store/results.ts';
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
  locks: AdvisoryLocks;
  send: SendHint;
  repeat: RepeatHint;
  wakeups: Wakeups;
  files: FileStore;
  mirrors: Mirrors;
  bundles: BundleStore;
  github: GithubClient;
  judge: typeof judgeJob;
  hooks: RunHooks;
  log: Logger;
  /** The clock of schedules. Leases go by the database's. */
  now: () => number;
  /** Aborts when the lab stops. */
  stopping: AbortSignal;
}

/** All that scheduling asks and tells the features, which it does not import. */
export interface RunHooks {
  /** Asked while a night is planned, for the base of each of its jobs. */
  nightStartOf: (
    lab: Lab,
    night: Night,
    run: FrozenRun,
    job: PlannedJob,
  ) => Promise<NightJobStart & { note?: string }>;
  /** Called in the transaction that stores a job's result, with its run locked. */
  onJobEnded: (tx: Transaction, job: Job & { run: Run }, ending: JobEnding) => Promise<void>;
  /** Called once a task's judgement is committed, which may have ended its run. */
  onTaskJudged: (lab: Lab, run: Pick<Run, 'trigger' | 'repositoryName'>) => Promise<void>;
}
