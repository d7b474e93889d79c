import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import * as protocol from '../../core/api/lease.ts';
import { packOf } from './pack.ts';

export function until<T>(condition: () => T) {
  return vi.waitUntil(condition, { timeout: 100_000, interval: 20 });
}

const refuse = (status, message) => ({ status, body: { message } });

/** A lab's side of the lease protocol, over real HTTP. A request outside it fails the test. */
export async function startStandInLab(repository: string) {
  const unexpected = [];
  const tasks = [];
  const lab = {
    url: '',
    joinToken: `join-${randomUUID()}`,
    agentTokens: new Set<string>(),
    enrolments: [],
    polls: [],

    /** Queues a task for the first device of the next agent that asks. */
    offer(spec) {
      const task = {
        lease: { id: `lease-${tasks.length}`, fence: 7 + tasks.length, seconds: 20, spec },
        leased: false,
        /** Set it, and every call for this lease gets a 409. */
        over: false,
        refuseEvidence: false,
        progress: [],
        evidence: [],
        log: [],
        end: null,
      };
      tasks.push(task);
      return task;
    },

    async goAway() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },

    async comeBack() {
      await once(server.listen(Number(new URL(lab.url).port), '127.0.0.1'), 'listening');
    },
  };

  function enrol(token, body) {
    if (token !== lab.joinToken) return refuse(401, 'The lab does not know this token.');
    lab.enrolments.push(protocol.enrolRequestSchema.parse(body));
    const secret = `agent-${randomUUID()}`;
    lab.agentTokens.add(secret);
    return { status: 201, body: { agentId: randomUUID(), token: secret } };
  }

  async function poll(token, body, response) {
    const request = protocol.pollRequestSchema.parse(body);
    lab.polls.push(request);
    const queued = () => tasks.find(({ leased }) => !leased);
    const isOver = () => request.waitSeconds === 0 || response.destroyed;
    await until(() => queued() || isOver() || !lab.agentTokens.has(token));
    const task = response.destroyed ? undefined : queued();
    if (!task) return { body: { lease: null } };
    task.leased = true;
    const place = {
      runId: 'run',
      jobId: 'job',
      repository: 'ggml',
      deviceId: request.devices[0].id,
    };
    return { body: { lease: { ...task.lease, ...place } } };
  }

  function putChunk(chunks, number, chunk) {
    expect(number).toBeLessThanOrEqual(chunks.length);
    chunks[number] ??= chunk;
  }

  async function serveLease(task, route, number, body) {
    if (task.over) return refuse(409, 'The lease is over.');
    const { base, head } = task.lease.spec;
    switch (route) {
      case 'POST source': {
        const { have } = protocol.sourceRequestSchema.parse(body);
        return { bytes: await packOf(repository, [base.tree, head.tree], have) };
      }
      case 'POST heartbeat':
        task.progress.push(protocol.heartbeatSchema.parse(body).progress);
        break;
      case 'PUT evidence':
        if (task.refuseEvidence) return refuse(413, 'This evidence is too large.');
        putChunk(task.evidence, number, protocol.evidenceChunkSchema.parse(body).evidence);
        break;
      case 'PUT log':
        putChunk(task.log, number, protocol.logChunkSchema.parse(body).text);
        break;
      case 'POST end':
        task.end = protocol.leaseEndSchema.parse(body);
        break;
      default:
        throw new Error('no such route');
    }
    return { status: 204 };
  }

  async function answer(request, body, response) {
    const token = request.headers.authorization.replace('Bearer ', '');
    const route = `${request.method} ${request.url}`;
    if (route === 'POST /api/agents') return enrol(token, body);
    if (!lab.agentTokens.has(token)) return refuse(401, 'The lab does not know this token.');
    if (route === 'POST /api/leases') return poll(token, body, response);
    const [, id, action, number] = /^\/api\/leases\/([\w-]+)\/(\w+)(?:\/(\d+))?$/.exec(request.url);
    const task = tasks.find(({ lease }) => lease.id === id);
    expect(request.headers[protocol.FENCE_HEADER]).toBe(String(task.lease.fence));
    return serveLease(task, `${request.method} ${action}`, Number(number), body);
  }

  const server = createServer(async (request, response) => {
    try {
      const reply = await answer(request, await json(request), response);
      response.writeHead(reply.status ?? 200).end(reply.bytes ?? JSON.stringify(reply.body));
    } catch (error) {
      if (request.complete) unexpected.push(`${request.method} ${request.url}: ${error}`);
      response.writeHead(400).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(async () => {
    await lab.goAway();
    expect(unexpected).toEqual([]);
  });
  return lab;
}
