import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { installation } from '../../cli/installation.ts';
import { FENCE_HEADER, PROTOCOL_VERSION } from '../../core/api/lease.ts';
import { PACK_TYPE } from '../../core/protocol/run.ts';
import { startOrchestrator } from '../../orchestrator/orchestrator.ts';
// Or the first lab's start would load them, within its test's time.
import '../../orchestrator/services.ts';
import { readSettings } from '../../orchestrator/settings.ts';
import { GEFORCE, HOST } from '../support/fleet.ts';
import { query, serviceVariables } from '../support/services.ts';
import { scratchFolder } from '../support/vklab.ts';
import { scriptedJudge } from './scripted-judge.ts';

export const GGML = { 'tests/test-backend-ops.cpp': 'int main() {}\n' };

/** Most checks are a request to the lab, and asking more often would take a quarter of a core. */
export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

export async function gitFolder() {
  const folder = await scratchFolder();
  await execa('git', ['init', '--quiet', folder]);
  return { folder, git: execa({ cwd: folder }) };
}

/** A git tree of these files, and a pack of it. */
export async function treeOf(files: Record<string, string>) {
  const { folder, git } = await gitFolder();
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  await git`git add --all`;
  const { stdout: tree } = await git`git write-tree`;
  const packOf = async (...flags) => {
    const options = { input: `${tree}\n`, encoding: 'buffer', stripFinalNewline: false } as const;
    return Buffer.from((await git(options)`git pack-objects --stdout ${flags}`).stdout);
  };
  return { tree, pack: await packOf('--revs'), packOf };
}

/** A real orchestrator on real services, and a person with its admin token. */
export async function startLab({ backend = 'postgres', env = {}, dataFolder = '', now } = {}) {
  const variables = { ...(await serviceVariables(backend)), VKLAB_PORT: '0', ...env };
  const logLines: string[] = [];
  const options = {
    ...readSettings({ ...variables, VKLAB_LOG_LEVEL: 'trace' }),
    dataFolder: dataFolder || (await scratchFolder()),
    migrations: installation.migrations,
    dashboard: installation.dashboard,
    agentFile: installation.agentFile,
    version: '1.2.3',
    now,
    judge: scriptedJudge,
    logTo: { write: (line) => void logLines.push(line) },
  };
  const lab = {
    options,
    logLines,
    server: await startOrchestrator(options),
    sql: (text, values = []) => query(options.databaseUrl, text, values),

    async restart(changes = {}) {
      await lab.server.close();
      lab.server = await startOrchestrator({ ...options, ...changes });
    },

    async call(
      route: string,
      body?,
      { token = lab.server.adminToken, type, headers, signal } = {},
    ) {
      const [method, path] = route.split(' ');
      const response = await fetch(lab.server.url + path, {
        method,
        signal,
        headers: {
          ...(token && { authorization: `Bearer ${token}` }),
          ...(body !== undefined && { 'content-type': type ?? 'application/json' }),
          ...(method === 'POST' && { 'idempotency-key': randomUUID() }),
          ...headers,
        },
        body: type ? body : JSON.stringify(body),
      });
      const bytes = Buffer.from(await response.arrayBuffer());
      const isJson = response.headers.get('content-type')?.includes('json');
      const content = isJson ? JSON.parse(bytes.toString()) : bytes.toString();
      return { status: response.status, headers: response.headers, body: content, bytes };
    },

    upload: (pack) =>
      lab.call('POST /api/repositories/org%2Fggml/packs', pack, { type: PACK_TYPE }),

    async side(files, env = {}) {
      const { tree, pack } = await treeOf(files);
      expect((await lab.upload(pack)).status).toBe(204);
      return { tree, commit: null, label: 'a side', env };
    },

    async trySubmit({ base = GGML, head = { ...base, changed: 'yes' }, ...rest } = {}) {
      const sides = { base: await lab.side(base), head: await lab.side(head) };
      return lab.call('POST /api/runs', { repository: 'org/ggml', ...sides, ...rest });
    },

    async submit(request = {}) {
      const reply = await lab.trySubmit(request);
      expect(reply).toMatchObject({ status: 201 });
      return reply.body;
    },

    run: async ({ id }) => (await lab.call(`GET /api/runs/${id}`)).body,

    runMatching: (run, shape) =>
      eventually(async () => {
        const now = await lab.run(run);
        expect(now).toMatchObject(shape);
        return now;
      }),

    finished: (run) => lab.runMatching(run, { state: 'done' }),

    enrol: (devices = [GEFORCE], name = 'bench') => enrolAgent(lab, devices, name),
  };
  onTestFinished(() => lab.server.close());
  return lab;
}

/** An agent that passes its checks, and otherwise does only what its test tells it to. */
async function enrolAgent(lab, devices, name) {
  const profile = { protocol: PROTOCOL_VERSION, host: HOST, devices, suites: ['ops'], leases: [] };
  const joining = { token: lab.server.joinToken };
  const { agentId, token } = (await lab.call('POST /api/agents', { ...profile, name }, joining))
    .body;
  const agent = {
    id: agentId,
    token,
    profile,

    async poll(waitSeconds = 60, signal?) {
      const offer = { ...profile, warmTrees: [], waitSeconds };
      const reply = await lab.call('POST /api/leases', offer, { token, signal });
      const { check } = reply.body;
      if (!check) return reply;
      await lab.call(`PUT /api/checks/${check.id}`, { outcome: 'passed', detail: '' }, { token });
      return agent.poll(waitSeconds, signal);
    },

    async lease() {
      // A lab that a loaded machine has starved takes it for an outage, and forgets who waited.
      const lease = await eventually(async () => {
        const { body } = await agent.poll(15);
        expect(body).toMatchObject({ lease: expect.any(Object) });
        expect(body.lease).not.toBeNull();
        return body.lease;
      });
      return agent.holding(lease);
    },

    holding(lease) {
      const options = { token, headers: { [FENCE_HEADER]: String(lease.fence) } };
      const send = (method, path, body) =>
        lab.call(`${method} /api/leases/${lease.id}/${path}`, body, options);
      const held = {
        ...lease,
        heartbeat: (progress = { activity: 'testing' }) => send('POST', 'heartbeat', { progress }),
        source: (have = []) => send('POST', 'source', { have }),
        evidence: (chunk, evidence) => send('PUT', `evidence/${chunk}`, { evidence }),
        log: (chunk, text) => send('PUT', `log/${chunk}`, { text }),
        end: (ending, rest = {}) => send('POST', 'end', { ending, ...rest }),
        async complete(evidence) {
          expect((await held.evidence(0, evidence)).status).toBe(204);
          expect((await held.end('completed', { evidenceChunks: 1 })).status).toBe(204);
        },
      };
      return held;
    },
  };
  return agent;
}
