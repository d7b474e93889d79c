import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { QUEUE_NAMES, type QueueName, type QueueStep } from '../queues/queues.ts';
import { databaseTime } from '../store/database.ts';
import { type GaugeSources, LAB_GAUGES } from './lab-gauges.ts';

const SECONDS = [0.01, 0.05, 0.25, 1, 5, 30, 120];

/** Node's own gauges of which Prometheus' linter says that they are named like counters. */
const MISNAMED = ['handles', 'requests', 'resources'].map((it) => `nodejs_active_${it}_total`);

/** Its collectors can't be stopped, so all labs in a process share them. */
const ofProcess = new Registry();
collectDefaultMetrics({ register: ofProcess, eventLoopMonitoringPrecision: 50 });
for (const name of MISNAMED) ofProcess.removeSingleMetric(name);

/** What a lab tells Prometheus: the work of this process, and the state of the whole lab. */
export class Metrics {
  readonly #registry = Registry.merge([ofProcess]);
  readonly #sources: Omit<GaugeSources, 'now'>;

  readonly #replies = new Counter({
    name: 'vklab_http_replies_total',
    help: 'Replies, by the class of their status.',
    labelNames: ['route', 'status'],
    registers: [this.#registry],
  });

  readonly #replySeconds = new Histogram({
    name: 'vklab_http_reply_seconds',
    help: 'Time from a request to the end of its reply.',
    labelNames: ['route'],
    buckets: SECONDS,
    registers: [this.#registry],
  });

  readonly #stepSeconds = new Histogram({
    name: 'vklab_step_seconds',
    help: "Time of one try of a queue's step.",
    labelNames: ['queue'],
    buckets: SECONDS,
    registers: [this.#registry],
  });

  readonly #stepFailures = new Counter({
    name: 'vklab_step_failures_total',
    help: "Tries of a queue's step that threw.",
    labelNames: ['queue'],
    registers: [this.#registry],
  });

  constructor(sources: Omit<GaugeSources, 'now'>, version: string) {
    this.#sources = sources;
    new Gauge({
      name: 'vklab_version_info',
      help: 'The version that serves.',
      labelNames: ['version'],
      registers: [this.#registry],
    }).set({ version }, 1);
  }

  /** `route` is a pattern and never a path, or callers could make series at will. */
  noteReply(route: string, status: number, seconds: number): void {
    this.#replies.inc({ route, status: `${Math.floor(status / 100)}xx` });
    this.#replySeconds.observe({ route }, seconds);
  }

  /** The same steps, timed and with their failures counted. */
  timed(steps: Record<QueueName, QueueStep>): Record<QueueName, QueueStep> {
    const timed = { ...steps };
    for (const queue of QUEUE_NAMES) {
      // Prometheus sees no increase in a series that begins at 1.
      this.#stepFailures.inc({ queue }, 0);
      timed[queue] = { ...steps[queue], run: (id) => this.#time(queue, steps[queue], id) };
    }
    return timed;
  }

  async scrape(): Promise<string> {
    const labGauges = await readLabGauges({
      ...this.#sources,
      now: await databaseTime(this.#sources.db),
    });
    return Registry.merge([this.#registry, labGauges]).metrics();
  }

  async #time(queue: QueueName, step: QueueStep, id: string): Promise<void> {
    const stop = this.#stepSeconds.startTimer({ queue });
    try {
      await step.run(id);
    } catch (error) {
      this.#stepFailures.inc({ queue });
      throw error;
    } finally {
      stop();
    }
  }
}

/** One query at a time, so that a scrape takes a single connection from the agents. */
async function readLabGauges(sources: GaugeSources): Promise<Registry> {
  const registry = new Registry();
  for (const [name, { help, label, read }] of Object.entries(LAB_GAUGES)) {
    const labelNames = label === undefined ? [] : [label];
    const gauge = new Gauge({ name, help, labelNames, registers: [registry] });
    const reading = await read(sources);
    if (typeof reading === 'number') gauge.set(reading);
    else for (const [value, number] of Object.entries(reading)) gauge.labels(value).set(number);
  }
  return registry;
}
