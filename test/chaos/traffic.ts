import { setTimeout as delay } from 'node:timers/promises';
import pRetry from 'p-retry';
import { UnreachableError } from '../../cli/client/lab-client.ts';
import type { Run } from '../../core/protocol/run.ts';
import type { ChaosLab } from './lab.ts';
import { type Change, type Order, REPOSITORY } from './orders.ts';

const RUNS_AT_ONCE = 6;

/** Far more than any wait that these faults cause, even on a busy machine. */
const STUCK_MS = 300_000;

const HAS_ENDED = `SELECT FROM "Run" WHERE id = $1 AND state NOT IN ('queued', 'running')`;

/** Calls again while the lab is away. Any other failure is the lab's mistake. */
function patiently<T>(call: () => Promise<T>) {
  return pRetry(call, {
    retries: Number.POSITIVE_INFINITY,
    maxRetryTime: STUCK_MS,
    minTimeout: 100,
    maxTimeout: 500,
    shouldRetry: ({ error }) => error instanceof UnreachableError,
  });
}

/** Submits orders and follows them, several at once, while `goesOn` says so and none is stuck. */
export async function submitAll(
  lab: ChaosLab,
  orders: Order[],
  goesOn: (number: number) => boolean,
) {
  const { client } = lab;
  const uploads = new Map<Change, Promise<void>>();
  const runs: Run[] = [];
  let next = 0;

  async function sideOf(change: Change, label: string) {
    const upload = () => client.uploadPack(REPOSITORY, change.packFile);
    if (!uploads.has(change)) uploads.set(change, patiently(upload));
    await uploads.get(change);
    return { tree: change.tree, commit: null, label, env: {} };
  }

  /** If a reply is lost, the lab may take two runs. Both must then be judged right. */
  async function submit({ label, base, head, targets }: Order) {
    const sides = { base: await sideOf(base, 'base'), head: await sideOf(head, label) };
    const request = { repository: REPOSITORY, ...sides, options: { targets } };
    return patiently(() => client.callWithRetries('POST /api/runs', { body: request }));
  }

  async function keepSubmitting() {
    while (next < orders.length && runs.every(({ state }) => state === 'done') && goesOn(next)) {
      const { id } = await submit(orders[next++]);
      runs.push(await follow(lab, id));
    }
  }

  await Promise.all(Array.from({ length: RUNS_AT_ONCE }, keepSubmitting));
  return runs;
}

/** Every run in the database. Those that nobody has followed, as their reply was lost, get their time. */
export async function readAll(lab: ChaosLab, followed: Run[]) {
  const ids: string[] = (await lab.postgres.sql('SELECT id FROM "Run"')).map(({ id }) => id);
  const unknown = ids.filter((id) => !followed.some((run) => run.id === id));
  await Promise.all(unknown.map((id) => follow(lab, id)));
  const runs: Run[] = [];
  for (const id of ids)
    runs.push(await patiently(() => lab.client.call('GET /api/runs/:id', { id })));
  return runs;
}

/**
 * The run as it is first shown with a verdict, or as it stands when it is stuck. Polling the API
 * would cost the replicas more than the run does, so the database says when to ask.
 */
async function follow({ client, postgres }: ChaosLab, id: string): Promise<Run> {
  const deadline = Date.now() + STUCK_MS;
  while (Date.now() < deadline) {
    const ended = await postgres.sql(HAS_ENDED, [id]).catch(() => []);
    if (ended.length > 0) break;
    await delay(400);
  }
  return patiently(() => client.call('GET /api/runs/:id', { id }));
}
