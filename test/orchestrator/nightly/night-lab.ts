import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { opOf } from '../../../core/cases/case.ts';
import { startOrchestrator } from '../../../orchestrator/orchestrator.ts';
import { connectBackend } from '../../../orchestrator/queues/backend.ts';
import { openQueues } from '../../../orchestrator/queues/queues.ts';
import { afterEachFile } from '../../support/after-each-file.ts';
import { GEFORCE } from '../../support/fleet.ts';
import { commit, git } from '../../support/git.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';
import { noisyTimes, simulateTiming } from '../../support/timing-simulation.ts';
import { scratchFolder } from '../../support/vklab.ts';
import { eventually, gitFolder, startLab } from '../test-lab.ts';

export const REPOSITORY = 'org/ggml';
export const AT = `/api/repositories/${encodeURIComponent(REPOSITORY)}`;

const OPS = ['ADD', 'ROLL', 'SCALE'];

/** A `vklab.yml` whose nights are one job of one slice, with these keys under `nightly:` besides. */
export function configOf(nightly = {}, rest = {}) {
  const plain = { suites: ['ops'], variants: [], slice: 86_400 };
  return JSON.stringify({ nightly: { ...plain, ...nightly }, ...rest }, null, 1);
}

/** What a commit's program does, by op, and whether it builds at all. */
export interface Behaviour {
  broken?: string[];
  /** These give a wrong result two times in five. */
  flaky?: string[];
  unsupported?: string[];
  /** How many times as long these take. */
  slow?: Record<string, number>;
  /** The rules of Vulkan that it breaks before any case. */
  startViolations?: string[];
  /** It crashes at exit once this case has run. */
  exitAfter?: string;
  builds?: boolean;
  /** The program has the harness, and these ops' traces differ from the usual ones. */
  retraced?: string[];
}

/**
 * A lab on a clock that the test sets, which follows a real git repository. Its agents run the
 * real plan of the ops suite against a script of each commit's behaviour.
 */
export async function startNightLab({
  config = configOf(),
  time = '2027-03-01T12:00Z',
  ...rest
} = {}) {
  let now = Date.parse(time);
  const lab = await startLab({ ...rest, now: () => now });
  const { folder } = await gitFolder();
  await git(folder, 'switch', '--quiet', '--create', 'main');
  const behaviours = new Map<string, Behaviour>();

  const nightLab = Object.assign(lab, {
    origin: folder,

    setTime(to: string | number) {
      now = new Date(to).getTime();
    },

    async commit(behaviour: Behaviour = {}, files = {}) {
      const notes = JSON.stringify({ ...behaviour, number: behaviours.size });
      const sha = await commit(folder, { 'behaviour.json': notes, ...files });
      behaviours.set(sha, behaviour);
      return sha;
    },

    /** One that changes nothing but a shader. */
    async commitShader(stem: string, behaviour: Behaviour) {
      const path = `src/ggml-vulkan/vulkan-shaders/${stem}.comp`;
      const sha = await commit(folder, { [path]: `// ${behaviours.size}` });
      behaviours.set(sha, behaviour);
      return sha;
    },

    nights: async () => (await lab.call(`GET ${AT}/nights`)).body,

    async startNight(request = {}) {
      const { status, body } = await lab.call(`POST ${AT}/nights`, request);
      expect({ status, body }).toMatchObject({ status: 201 });
      return { id: body.runId };
    },

    /** Starts a night now, and gives its run when that has ended. */
    night: async (request = {}) => lab.finished(await nightLab.startNight(request)),

    /** Waits until a night has been followed up, and gives the records that it touched. */
    findings: ({ id }) =>
      eventually(async () => {
        const { body } = await lab.call(`GET /api/runs/${id}/regressions`);
        expect(body.settled).toBe(true);
        return body.regressions;
      }),

    regressions: async (query = '') =>
      (await lab.call(`GET /api/regressions${query}`)).body.regressions,

    /** What an agent would record of a lease. `machine` adds what its device gets wrong itself. */
    evidenceOf: ({ spec }, machine = {}) => evidenceOf(spec, behaviours, machine),

    /** An agent that does all that it is given until it is stopped. `machine` may change meanwhile. */
    async serve(device = GEFORCE, machine = {}, agent?) {
      agent ??= await lab.enrol([device], device.name);
      agent.profile.suites = ['ops', 'timing'];
      const stopping = new AbortController();
      const serving = serveUntil(
        agent,
        (lease) => nightLab.evidenceOf(lease, machine),
        stopping.signal,
      );
      const stop = async () => {
        stopping.abort();
        await serving;
      };
      onTestFinished(stop);
      /** For an agent that has been stopped. */
      const doOne = async () => {
        const lease = await agent.lease();
        await lease.complete(nightLab.evidenceOf(lease, machine));
      };
      return { stop, doOne, resume: () => nightLab.serve(device, machine, agent) };
    },

    /** Another orchestrator on the same database, queues, mirrors and logs. */
    async startReplica() {
      const dataFolder = await scratchFolder();
      for (const shared of ['repositories', 'logs']) {
        await mkdir(join(lab.options.dataFolder, shared), { recursive: true });
        await symlink(join(lab.options.dataFolder, shared), join(dataFolder, shared));
      }
      const { adminToken, joinToken } = lab.server;
      const replica = await startOrchestrator({
        ...lab.options,
        dataFolder,
        adminToken,
        joinToken,
      });
      onTestFinished(replica.close);
      return replica;
    },

    /** The lab's queues, as another process finds them. */
    async openQueues() {
      const log = pino({ level: 'silent' });
      const backend = await connectBackend(lab.options.databaseUrl, lab.options.redisUrl, log);
      const queues = openQueues(backend, log);
      onTestFinished(() => queues.close().then(backend.close));
      return { ...queues, backend };
    },
  });

  const first = await nightLab.commit({}, { 'vklab.yml': config });
  expect(await lab.call(`PUT ${AT}/remote`, { url: folder })).toMatchObject({ status: 200 });
  await eventually(async () => expect((await nightLab.nights()).schedule).not.toBeNull());
  return Object.assign(nightLab, { first });
}

async function serveUntil(agent, perform, signal: AbortSignal) {
  while (!signal.aborted) {
    // The poll fails when it is aborted, and while the lab is down.
    const reply = await agent.poll(60, signal).catch(() => null);
    const lease = reply?.body.lease;
    if (lease) await agent.holding(lease).complete(perform(lease));
    else if (!signal.aborted) await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

const BUILD_FAILURE = {
  kind: 'build-failure',
  summary: 'The build failed.',
  lines: ['error: expected a semicolon'],
  advice: [],
};

function evidenceOf(spec, behaviours: Map<string, Behaviour>, traits) {
  const { environment = {}, unbuildable = [], ...machine } = traits;
  const sides = ['base', 'head'].map((side) => {
    const { commit } = spec[side];
    return {
      side,
      ...behaviours.get(commit),
      ...(unbuildable.includes(commit) && { builds: false }),
    };
  });
  const prepared = sides.flatMap(({ side, builds = true }) => {
    const failure = builds ? null : BUILD_FAILURE;
    return [
      { type: 'environment', side, environment: { 'driver.version': '1.0', ...environment } },
      { type: 'build', side, seconds: 0, cached: false, libraryBytes: 1000, failure, untested: [] },
    ];
  });
  if (sides.some(({ builds }) => builds === false)) return prepared;
  const [base, head] = sides.map((side) => [side, machine]);
  const { policy, suite } = spec;
  const { evidence } =
    suite === 'ops'
      ? simulate({ base: scriptOf(base), head: scriptOf(head), policy, seed: ++simulations })
      : simulateTiming({ policy, ...timesOf({ base, head }) });
  return [...prepared, ...evidence];
}

let simulations = 0;

// It seeds them, and a file's seeds must not depend on the files before it.
afterEachFile(() => {
  simulations = 0;
});

const SYMPTOMS = {
  broken: { does: 'fail' },
  flaky: { does: 'fail', rate: 0.4 },
  unsupported: { does: 'unsupported' },
};

/** A side's behaviour and its machine's add up. */
function scriptOf(behaviours: Behaviour[]) {
  const symptomOf = (op) =>
    Object.keys(SYMPTOMS).find((key) => behaviours.some((it) => it[key]?.includes(op)));
  const retraced = behaviours.find((it) => it.retraced)?.retraced;
  const cases = OPS.flatMap((op) =>
    casesOf(op, 3, () => ({
      ...SYMPTOMS[symptomOf(op)],
      trace: retraced?.includes(op) ? 'new' : '',
    })),
  );
  const exitAfter = behaviours.find((it) => it.exitAfter)?.exitAfter;
  const startViolations = behaviours.flatMap((it) => it.startViolations ?? []);
  return {
    cases,
    harness: retraced && 'works',
    startViolations,
    exitAfter,
    atExit: exitAfter ? 1 : 0,
  };
}

function timesOf(sides: Record<string, Behaviour[]>) {
  const noise = noisyTimes(++simulations, { noise: 0.002 });
  const timeOf = (name, side) =>
    sides[side].reduce((time, { slow }) => time * (slow?.[opOf(name)] ?? 1), noise(name, side));
  return { cases: OPS.flatMap((op) => casesOf(op, 1)).map(({ name }) => name), timeOf };
}
