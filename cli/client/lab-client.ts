import { createWriteStream, openAsBlob } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type * as z from 'zod';
import {
  type BisectionRequest,
  type JobDetail,
  jobDetailSchema,
  type NightRequest,
  type RunRequest,
} from '../../core/api/requests.ts';
import { type Bisection, bisectionSchema } from '../../core/protocol/bisection.ts';
import { buildListSchema, type SharedBuild } from '../../core/protocol/build.ts';
import {
  type Agent,
  type AgentFile,
  agentFileSchema,
  fleetSchema,
  fleetViewSchema,
} from '../../core/protocol/fleet.ts';
import {
  type AppRepository,
  appRepositoryListSchema,
  appRepositorySchema,
  type SetupLink,
  type SetupRequest,
  setupLinkSchema,
} from '../../core/protocol/github.ts';
import type { ClassSkip } from '../../core/protocol/health.ts';
import {
  type Nights,
  nightsSchema,
  type StartedNight,
  startedNightSchema,
} from '../../core/protocol/night.ts';
import { type NightFindings, nightFindingsSchema } from '../../core/protocol/regression.ts';
import {
  knownCommitsSchema,
  type Remote,
  type RemoteRequest,
  remoteSchema,
} from '../../core/protocol/repository.ts';
import { knownTreesSchema, PACK_TYPE, type Run, runSchema } from '../../core/protocol/run.ts';
import { signInLinkSchema } from '../../core/protocol/sign-in.ts';
import {
  type CreatedToken,
  createdTokenSchema,
  type Token,
  type TokenRequest,
  tokenListSchema,
} from '../../core/protocol/token.ts';
import { call, callForJson, json, type LabAddress, withRetries } from './connection.ts';

/** A lab's API, as a person with a token uses it. */
export class LabClient {
  readonly #lab: LabAddress;

  constructor(lab: LabAddress) {
    this.#lab = lab;
  }

  get url(): string {
    return this.#lab.url;
  }

  submitRun(request: RunRequest): Promise<Run> {
    return this.#create('runs', runSchema, request);
  }

  run(id: string, signal?: AbortSignal): Promise<Run> {
    return callForJson(this.#lab, route`runs/${id}`, runSchema, { signal });
  }

  cancelRun(id: string, signal?: AbortSignal): Promise<Run> {
    return callForJson(this.#lab, route`runs/${id}/cancel`, runSchema, { method: 'POST', signal });
  }

  job(id: string): Promise<JobDetail> {
    return callForJson(this.#lab, route`jobs/${id}`, jobDetailSchema);
  }

  async jobLog(id: string): Promise<string> {
    const response = await call(this.#lab, route`jobs/${id}/log`);
    return response.text();
  }

  async jobShader(id: string, key: string): Promise<Uint8Array> {
    const response = await call(this.#lab, route`jobs/${id}/shaders/${key}`);
    return new Uint8Array(await response.arrayBuffer());
  }

  /** Saves a git pack of both sides' trees. */
  async saveJobSource(id: string, packFile: string): Promise<void> {
    const response = await call(this.#lab, route`jobs/${id}/source`);
    await pipeline(response.body ?? [], createWriteStream(packFile));
  }

  async knownTrees(repository: string, signal?: AbortSignal): Promise<string[]> {
    const path = route`repositories/${repository}/trees`;
    const { trees } = await withRetries(
      () => callForJson(this.#lab, path, knownTreesSchema, { signal }),
      signal,
    );
    return trees;
  }

  async knownCommits(repository: string, signal?: AbortSignal): Promise<string[]> {
    const path = route`repositories/${repository}/commits`;
    const { commits } = await withRetries(
      () => callForJson(this.#lab, path, knownCommitsSchema, { signal }),
      signal,
    );
    return commits;
  }

  setRemote(repository: string, request: RemoteRequest): Promise<Remote> {
    const path = route`repositories/${repository}/remote`;
    return callForJson(this.#lab, path, remoteSchema, { method: 'PUT', body: json(request) });
  }

  async removeRemote(repository: string): Promise<void> {
    await call(this.#lab, route`repositories/${repository}/remote`, { method: 'DELETE' });
  }

  nights(repository: string, signal?: AbortSignal): Promise<Nights> {
    const path = route`repositories/${repository}/nights`;
    return callForJson(this.#lab, path, nightsSchema, { signal });
  }

  startNight(repository: string, request: NightRequest): Promise<StartedNight> {
    const path = route`repositories/${repository}/nights`;
    return this.#create(path, startedNightSchema, request);
  }

  async uploadPack(repository: string, packFile: string, signal?: AbortSignal): Promise<void> {
    const body = { type: PACK_TYPE, content: await openAsBlob(packFile) };
    const path = route`repositories/${repository}/packs`;
    await withRetries(() => call(this.#lab, path, { method: 'POST', body, signal }), signal);
  }

  findings(runId: string, signal?: AbortSignal): Promise<NightFindings> {
    return callForJson(this.#lab, route`runs/${runId}/regressions`, nightFindingsSchema, {
      signal,
    });
  }

  startBisection(repository: string, request: BisectionRequest): Promise<Bisection> {
    const path = route`repositories/${repository}/bisections`;
    return this.#create(path, bisectionSchema, request);
  }

  bisection(id: string, signal?: AbortSignal): Promise<Bisection> {
    return callForJson(this.#lab, route`bisections/${id}`, bisectionSchema, { signal });
  }

  cancelBisection(id: string, signal?: AbortSignal): Promise<Bisection> {
    const path = route`bisections/${id}/cancel`;
    return callForJson(this.#lab, path, bisectionSchema, { method: 'POST', signal });
  }

  /** Cancels those that a night started, or the one by hand that began with this run. */
  async cancelBisectionsOf(runId: string, signal?: AbortSignal): Promise<void> {
    const { bisections } = await this.findings(runId, signal);
    for (const { id } of bisections) await this.cancelBisection(id, signal);
  }

  async agents(): Promise<Agent[]> {
    const { agents } = await callForJson(this.#lab, 'agents', fleetSchema);
    return agents;
  }

  async drain(agentId: string, deviceId: string, reason: string): Promise<void> {
    const path = route`agents/${agentId}/devices/${deviceId}/drain`;
    await call(this.#lab, path, { method: 'POST', body: json({ reason }) });
  }

  async resume(agentId: string, deviceId: string): Promise<void> {
    await call(this.#lab, route`agents/${agentId}/devices/${deviceId}/resume`, { method: 'POST' });
  }

  async skips(): Promise<ClassSkip[]> {
    const { skips } = await callForJson(this.#lab, 'fleet', fleetViewSchema);
    return skips;
  }

  async liftSkip(id: string): Promise<void> {
    await call(this.#lab, route`skips/${id}`, { method: 'DELETE' });
  }

  async approveBuilder(agentId: string): Promise<void> {
    await call(this.#lab, route`agents/${agentId}/builder`, { method: 'PUT' });
  }

  async dismissBuilder(agentId: string): Promise<void> {
    await call(this.#lab, route`agents/${agentId}/builder`, { method: 'DELETE' });
  }

  async builds(): Promise<SharedBuild[]> {
    const { builds } = await callForJson(this.#lab, 'builds', buildListSchema);
    return builds;
  }

  createToken(request: TokenRequest): Promise<CreatedToken> {
    return this.#create('tokens', createdTokenSchema, request);
  }

  agentFile(): Promise<AgentFile> {
    return callForJson(this.#lab, 'agent-file', agentFileSchema);
  }

  /** Those that no longer work too. */
  async tokens(): Promise<Token[]> {
    const { tokens } = await callForJson(this.#lab, 'tokens?all=true', tokenListSchema);
    return tokens;
  }

  /** The secret stands after the `#`, which a browser sends to no server and no proxy's log. */
  async signInLink(): Promise<{ url: string; expiresAt: string }> {
    const link = await callForJson(this.#lab, 'session/links', signInLinkSchema, {
      method: 'POST',
    });
    return { url: `${this.url}/#sign-in=${link.secret}`, expiresAt: link.expiresAt };
  }

  async githubRepositories(): Promise<AppRepository[]> {
    return (await callForJson(this.#lab, 'github/repositories', appRepositoryListSchema))
      .repositories;
  }

  allowRepository(name: string): Promise<AppRepository> {
    const path = route`github/repositories/${name}`;
    return callForJson(this.#lab, path, appRepositorySchema, { method: 'PUT' });
  }

  async denyRepository(name: string): Promise<void> {
    await call(this.#lab, route`github/repositories/${name}`, { method: 'DELETE' });
  }

  githubSetupLink(request: SetupRequest): Promise<SetupLink> {
    const body = json(request);
    return callForJson(this.#lab, 'github/setup', setupLinkSchema, { method: 'POST', body });
  }

  async revokeToken(id: string): Promise<void> {
    await call(this.#lab, route`tokens/${id}`, { method: 'DELETE' });
  }

  #create<T>(path: string, schema: z.ZodType<T>, request: unknown): Promise<T> {
    return withRetries((idempotencyKey) =>
      callForJson(this.#lab, path, schema, { method: 'POST', body: json(request), idempotencyKey }),
    );
  }
}

/** A path in which each value stays one segment, whatever it holds. */
function route(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}
