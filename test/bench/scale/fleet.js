// Agents that make a real agent's calls, with a real device's profile, and compute nothing.
import { readFileSync } from 'node:fs';
import { BUILDS_WHEN_IDLE, WARMS_WHEN_IDLE } from '../../../core/api/idle-build.ts';
import { FENCE_HEADER, PROTOCOL_VERSION, UNKNOWN_LISTING } from '../../../core/api/lease.ts';
import { SHARED_BUNDLES } from '../../../core/protocol/build.ts';

export const CLASSES = 5;

const POLL_SECONDS = 25;
const BEAT_MS = 1000;
const BEAT = { progress: { activity: 'testing head', done: 1, total: 2 } };
const ABILITIES = [BUILDS_WHEN_IDLE, WARMS_WHEN_IDLE, SHARED_BUNDLES];

const RECORDED = JSON.parse(readFileSync('test/fixtures/recorded/lavapipe-agent.json', 'utf8'));

function profileOf(number, model) {
  const host = { ...RECORDED.host, id: `boot-${number}`, name: `host-${number}` };
  const devices = [{ ...RECORDED.devices[0], name: model, type: 'discrete' }];
  return {
    ...RECORDED,
    protocol: PROTOCOL_VERSION,
    host,
    devices,
    abilities: ABILITIES,
    untrustedWork: 'refused',
  };
}

export class Fleet {
  size = 0;
  polls = 0;
  /** Is given each lease, with the calls that belong to it. */
  onLease;
  #lab;
  #warmTrees;
  #stopped = false;

  constructor(lab, warmTrees) {
    this.#lab = lab;
    this.#warmTrees = warmTrees;
  }

  /** Resolves when the new agents have enrolled and passed their first check. */
  async growTo(size) {
    while (this.size < size) {
      const models = Array.from({ length: CLASSES }, (_, index) => `GPU ${index}`);
      await Promise.all(models.map((model) => this.#join(model)));
    }
  }

  stop() {
    this.#stopped = true;
  }

  async #join(model) {
    const { call, joinToken } = this.#lab;
    const number = this.size++;
    const profile = profileOf(number, model);
    const { token } = await call('POST /api/agents', { ...profile, name: `${number}` }, joinToken);
    const offer = { ...profile, warmTrees: this.#warmTrees, leases: [] };
    await this.#poll(offer, token, POLL_SECONDS);
    this.#serve(offer, token, number).catch((error) => {
      if (!this.#stopped) throw error;
    });
  }

  async #serve(offer, token, number) {
    // Real agents start at odd moments, so their polls don't come in waves.
    await this.#poll(offer, token, 1 + ((number * 0.618 * POLL_SECONDS) % (POLL_SECONDS - 1)));
    while (!this.#stopped) await this.#poll(offer, token, POLL_SECONDS);
  }

  async #poll(offer, token, waitSeconds) {
    const { call } = this.#lab;
    const { check, lease } = await call('POST /api/leases', { ...offer, waitSeconds }, token);
    this.polls += 1;
    if (check) await call(`PUT /api/checks/${check.id}`, { outcome: 'passed', detail: '' }, token);
    if (lease) await this.#work(lease, token);
  }

  async #work(lease, token) {
    const headers = { [FENCE_HEADER]: lease.fence };
    const send = (method, path, body) =>
      this.#lab.call(`${method} /api/leases/${lease.id}/${path}`, body, token, headers);
    const beat = () => send('POST', 'heartbeat', BEAT);
    // One may cross the end of its lease.
    const beatAside = () => beat().catch(() => {});
    const beating = setInterval(beatAside, BEAT_MS).unref();
    beatAside();
    const complete = async ({ evidence, log }) => {
      await send('POST', 'source', { have: this.#warmTrees });
      for (const [number, [first, whole]] of evidence.entries()) {
        const put = (body) => send('PUT', `evidence/${number}`, body);
        await put(first).catch((error) =>
          error.status === UNKNOWN_LISTING ? put(whole) : Promise.reject(error),
        );
      }
      await send('PUT', 'log/0', log);
      await send('POST', 'end', { ending: 'completed', evidenceChunks: evidence.length });
    };
    await this.onLease(lease, { beat, complete });
    clearInterval(beating);
  }
}
