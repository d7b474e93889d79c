import { EventEmitter } from 'node:events';
import pg from 'pg';
import type { Logger } from 'pino';
import { CONNECT_TIMEOUT_MS, type Transaction } from './database.ts';
import { HINT_CHANNEL } from './live-updates.ts';

const CHANNEL = 'vklab_wake';

/** Ends an agent's long poll when the transaction commits, whichever process holds the poll. */
export async function wake(tx: Transaction, agentId: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_notify(${CHANNEL}, ${agentId})`;
}

/** The one database connection on which all of this process's long polls and live pages wait. */
export class Wakeups {
  readonly #url: string;
  readonly #log: Logger;
  readonly #polls = new EventEmitter().setMaxListeners(0);
  #client: Promise<pg.Client> | null = null;
  #closed = false;

  constructor(databaseUrl: string, log: Logger) {
    this.#url = databaseUrl;
    this.#log = log;
  }

  /**
   * `key` is an agent's id, or the channel of hints. No wake-up is missed once this resolves, and
   * one with no payload says that the connection has ended. The function that it gives unsubscribes.
   */
  async subscribe(key: string, onWake: (payload?: string) => void): Promise<() => void> {
    if (!this.#closed) {
      this.#client ??= this.#listen();
      await this.#client;
    }
    this.#polls.on(key, onWake);
    if (this.#closed) onWake();
    return () => this.#polls.off(key, onWake);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#wakeAll();
    await (await this.#client)?.end();
  }

  async #listen(): Promise<pg.Client> {
    const client = new pg.Client({
      connectionString: this.#url,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
    });
    client.on('notification', ({ channel, payload = '' }) => {
      this.#polls.emit(channel === CHANNEL ? payload : channel, payload);
    });
    client.on('error', ({ message }) => this.#log.warn({ reason: message }, 'Stopped listening'));
    // The agents poll again at once, and the first of them reconnects.
    client.once('end', () => {
      this.#client = null;
      this.#wakeAll();
    });
    try {
      await client.connect();
      await client.query(`LISTEN ${CHANNEL}; LISTEN ${HINT_CHANNEL}`);
      return client;
    } catch (error) {
      await client.end();
      this.#client = null;
      throw error;
    }
  }

  #wakeAll(): void {
    for (const key of this.#polls.eventNames()) this.#polls.emit(key);
  }
}
