import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { type BackendFactory, type IQueueBackend, type Job, Queue, Worker } from 'bullmq';
import type { Logger } from 'pino';
import type { Timetable } from '../../core/config/schedule.ts';
import { messageOf } from '../../core/errors.ts';
import { isOutage } from '../store/outages.ts';
import { storable } from '../store/storable-json.ts';

export const QUEUE_NAMES = [
  'planning',
  'dispatch',
  'expiry',
  'judging',
  'glancing',
  'health',
  'events',
  'polling',
  'publishing',
  'nights',
  'news',
  'bisecting',
  'digests',
  'retention',
] as const;
export type QueueName = (typeof QUEUE_NAMES)[number];

const TRIES = 3;
const CLOSE_WAIT_MS = 3000;

const JOB_OPTIONS = {
  attempts: TRIES,
  backoff: { type: 'exponential', delay: 500 },
  removeOnComplete: true,
  removeOnFail: { count: 100 },
};

/**
 * Hints that there may be work on the run, attempt or task with this id. Nobody waits for the
 * hint to be stored: if it is lost, the reconciler sends another.
 */
export type SendHint = (queue: QueueName, id?: string) => void;

/** Has BullMQ send that hint at the times of a timetable, in place of those of any earlier one. */
export type RepeatHint = (queue: QueueName, id: string, timetable: Timetable) => Promise<void>;

/** A step checks its hint against the database, so it may run twice, even twice at once. */
export interface QueueStep {
  run: (id: string) => Promise<void>;
  /** Ends the work when the last try has failed too, unless for an outage. */
  giveUp?: (id: string, reason: string) => Promise<void>;
}

/** Where BullMQ keeps its messages. */
export interface QueueBackend {
  factory: BackendFactory<IQueueBackend, unknown>;
  /** The connection that all queues share. */
  connection: unknown;
  /** Rejects when messages can't be sent. */
  check: () => Promise<unknown>;
  close: () => Promise<void>;
}

export interface Queues {
  send: SendHint;
  repeat: RepeatHint;
  /** With `onDemand`, a queue gets its worker, and so a connection, only when this process sends to it. */
  work: (steps: Record<QueueName, QueueStep>, when?: { onDemand?: boolean }) => void;
  close: () => Promise<void>;
}

type HintQueue = Pick<
  Queue,
  'add' | 'close' | 'getJobSchedulers' | 'removeJobScheduler' | 'upsertJobScheduler'
>;

export function openQueues({ connection, factory, check }: QueueBackend, log: Logger): Queues {
  const options = { connection, prefix: 'vklab' };
  const warn = (error: unknown): void => log.warn({ reason: messageOf(error) }, 'A queue failed');
  const queues = new Map<QueueName, HintQueue>();
  const workers = new Map<QueueName, { close: () => Promise<void> }>();
  let steps: Record<QueueName, QueueStep> | undefined;
  // A killed process's messages stay active until BullMQ finds them stalled, and must not hold
  // back those of the next one.
  const instance = randomUUID();
  let closed = false;

  function queueOf(name: QueueName): HintQueue {
    const queue = queues.get(name) ?? new Queue(name, options, factory).on('error', warn);
    queues.set(name, queue);
    return queue;
  }

  function startWorker(name: QueueName): void {
    const step = steps?.[name];
    if (!step || workers.has(name)) return;
    const process = (job: Job<{ id: string }>): Promise<void> => runStep(step, job, log);
    const tuning = { concurrency: 2, runRetryDelay: 1000 };
    workers.set(
      name,
      new Worker(name, process, { ...options, ...tuning }, factory).on('error', warn),
    );
  }

  async function add(name: QueueName, id: string): Promise<void> {
    // During an outage, Redis' client would pile the hints up in memory.
    await check();
    if (closed) return;
    startWorker(name);
    // An active step may have read the database before the change that this hint is about.
    const deduplication = { id: `${instance}-${id}`, keepLastIfActive: true };
    await queueOf(name).add(name, { id }, { ...JOB_OPTIONS, deduplication });
  }

  return {
    send(name, id = '') {
      if (!closed) add(name, id).catch(warn);
    },
    async repeat(name, id, { lines, timezone: tz }) {
      await check();
      const queue = queueOf(name);
      const wanted = new Map(lines.map((pattern, index) => [`${id}#${index}`, pattern]));
      for (const { key } of await queue.getJobSchedulers()) {
        if (key.startsWith(`${id}#`) && !wanted.has(key)) await queue.removeJobScheduler(key);
      }
      const template = { name, data: { id }, opts: JOB_OPTIONS };
      for (const [key, pattern] of wanted) {
        await queue.upsertJobScheduler(key, { pattern, tz }, template);
      }
    },
    work(given, { onDemand = false } = {}) {
      steps = given;
      if (!onDemand) QUEUE_NAMES.forEach(startWorker);
    },
    async close() {
      closed = true;
      const closing = Promise.all(
        [...workers.values(), ...queues.values()].map((each) => each.close()),
      );
      // BullMQ would wait forever for a backend that is down.
      await Promise.race([closing, delay(CLOSE_WAIT_MS, undefined, { ref: false })]);
    },
  };
}

async function runStep(step: QueueStep, job: Job<{ id: string }>, log: Logger): Promise<void> {
  const { id } = job.data;
  try {
    await step.run(id);
  } catch (err) {
    log.error({ err, queue: job.name, id }, 'A step failed');
    // BullMQ stores the error, and a message whose failure can't be stored would stay active.
    const reason = storable(messageOf(err));
    // After an outage the reconciler sends the hint again.
    if (job.attemptsMade + 1 >= TRIES && !isOutage(err)) await step.giveUp?.(id, reason);
    throw new Error(reason);
  }
}
