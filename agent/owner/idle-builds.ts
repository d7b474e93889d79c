import type { Logger } from 'pino';
import type { IdleBuild } from '../../core/api/idle-build.ts';
import { messageOf } from '../../core/errors.ts';
import { buildSides } from '../bundles/build/builder.ts';
import type { FetchSource } from '../bundles/build/source-cache.ts';
import { keyOf } from '../cache/lru-folders.ts';
import type { AgentContext } from '../context.ts';
import { type AgentConnection, callOnce } from '../lease/connection.ts';
import { HandBack } from '../pause-checks.ts';
import { admit } from './admission.ts';
import { trimCaches } from './disk-limit.ts';
import { withResourceMonitor } from './resource-monitor.ts';
import { warmUp } from './shader-warm-up.ts';

/** Builds and warms up the tree that the next task is likely to need, for as long as there is no task. */
export class IdleBuilder {
  readonly #context: AgentContext;
  readonly #logger: Logger;
  /** A tree that does not build, or that there is no room to keep, is not tried again. */
  readonly #tried = new Set<string>();
  #running: { stopping: AbortController; ended: Promise<void> } | null = null;

  constructor(context: AgentContext, logger: Logger) {
    this.#context = context;
    this.#logger = logger;
  }

  consider(order: IdleBuild | undefined, connection: AgentConnection): void {
    if (!order || !this.#context.owner.allow.idleBuilds) return;
    const key = keyOf(order.tree, order.warmUp?.class, order.warmUp?.deviceIds);
    if (this.#running || this.#tried.has(key)) return;
    this.#tried.add(key);
    const stopping = new AbortController();
    const ended = this.#build(order, connection, stopping.signal)
      .catch((error: unknown) => {
        if (stopping.signal.aborted || error instanceof HandBack) this.#tried.delete(key);
        this.#logger.info({ reason: messageOf(error) }, 'idle build stopped');
      })
      .finally(() => {
        this.#running = null;
      });
    this.#running = { stopping, ended };
  }

  /** What it has compiled so far stays in the workspace. */
  async stop(): Promise<void> {
    this.#running?.stopping.abort(new HandBack('The agent has other things to do.'));
    await this.#running?.ended;
  }

  async #build(order: IdleBuild, connection: AgentConnection, stop: AbortSignal): Promise<void> {
    const { jobId, repository, recipe, tree } = order;
    await admit(this.#context, { repository, signal: stop });
    this.#logger.info({ repository, tree }, 'idle build started');
    await withResourceMonitor(this.#context, stop, async (signal) => {
      const fetchSource: FetchSource = async (have, saveTo) => {
        const call = { id: jobId, body: { have }, saveTo, signal };
        await callOnce(connection, 'POST /api/leases/idle-builds/:id/source', call);
      };
      const work = { fetchSource, log: () => {}, progress: () => {}, signal };
      const trees = { base: tree, head: tree };
      const { base } = await buildSides(this.#context.site, { repository, recipe, trees, ...work });
      this.#logger.info({ tree, built: Boolean(base.bundle) }, 'idle build ended');
      if (!order.warmUp || !base.bundle || !this.#context.owner.allow.idleWarmUps) return;
      const devices = await warmUp(this.#context, { ...order, warmUp: order.warmUp }, work);
      this.#logger.info({ tree, devices }, 'warm-up ended');
    });
    await trimCaches(this.#context, stop);
  }
}
