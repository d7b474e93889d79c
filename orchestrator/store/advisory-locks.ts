import pg from 'pg';
import type { Logger } from 'pino';
import { CONNECT_TIMEOUT_MS } from './database.ts';

const KEY = 'hashtextextended($1, 0)';

/** Waits for one of the `AdvisoryLocks`, and holds it until the connection ends. */
export async function holdLock(client: pg.ClientBase, name: string): Promise<void> {
  await client.query(`SELECT pg_advisory_lock(${KEY})`, [name]);
}

/** Locks that all of a lab's processes share, for work too long for a transaction. */
export class AdvisoryLocks {
  readonly #pool: pg.Pool;

  constructor(databaseUrl: string, log: Logger) {
    const warn = ({ message }: Error): void => log.warn({ reason: message }, 'Lost a lock');
    this.#pool = new pg.Pool({
      connectionString: databaseUrl,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    });
    this.#pool.on('error', () => {}).on('connect', (client) => client.on('error', warn));
  }

  /** Does the work unless another holds the lock. A process that dies lets go of it. */
  unlessHeld(name: string, work: () => Promise<void>): Promise<void> {
    return this.#withClient(async (client) => {
      const { rows } = await client.query(`SELECT pg_try_advisory_lock(${KEY}) AS held`, [name]);
      if (rows[0].held) await work();
    });
  }

  /** Waits until no other holds the lock, and then does the work. */
  whileHolding<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.#withClient((client) => holdLock(client, name).then(work));
  }

  async #withClient<T>(work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect();
    let reusable = false;
    try {
      const result = await work(client);
      await client.query('SELECT pg_advisory_unlock_all()');
      reusable = true;
      return result;
    } finally {
      client.release(!reusable);
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
