import { randomUUID } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { suspectsIn } from '../../../core/health/host-crash-search.ts';
import { simulate as simulateModels } from '../../core/suites/model/simulation.ts';
import { GEFORCE, HOST } from '../../support/fleet.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';
import { eventually, GGML, startLab } from '../test-lab.ts';

export const CASES = [...casesOf('ADD', 60), ...casesOf('MUL', 40)];

/**
 * A real orchestrator and judge, with agents that run the real plan against scripts. A machine's
 * `does(name, side)` says what a case does on it, as in a script, or that it is `lethal`. For
 * the name `model` it gives the faults of llama.cpp's stand-in.
 */
export async function startFleet(env = {}, files = {}) {
  const lab = await startLab({ env });
  const base = await lab.side({ ...GGML, ...files });
  const devices = async () => (await lab.call('GET /api/fleet')).body.devices;
  const fitnessOf = async ({ id }) =>
    (await devices()).find(({ agent }) => agent.id === id).fitness;

  /** Each change is a tree of its own. `CHANGE` tells machines which side they are running. */
  async function submit(CHANGE, rest = {}) {
    const head = await lab.side({ ...GGML, ...files, CHANGE }, { CHANGE });
    const reply = await lab.call('POST /api/runs', { repository: 'org/ggml', base, head, ...rest });
    expect(reply.status).toBe(201);
    return reply.body;
  }

  return {
    ...lab,
    submit,
    fitnessOf,
    judge: async (change, rest = {}) => lab.finished(await submit(change, rest)),
    untilFitness: (machine, shape) =>
      eventually(async () => expect(await fitnessOf(machine)).toMatchObject(shape)),
    skips: async () => (await lab.call('GET /api/fleet')).body.skips,
    /** Brings the next check or try of each device forward. */
    async hurry() {
      await lab.sql('UPDATE "Chart" SET "dueAt" = now()');
      await lab.sql(`SELECT pg_notify('vklab_wake', id) FROM "Agent"`);
    },
    async join(name, traits = {}) {
      const machine = await startMachine(lab, name, { warmTree: base.tree, ...traits });
      await eventually(async () => expect(machine.polls).toBeGreaterThan(machine.checks.length));
      return machine;
    },
  };
}

async function startMachine(lab, name, { warmTree, abilities = [], ...traits }) {
  const agent = await lab.enrol([GEFORCE], name);
  const { token } = agent;
  const machine = {
    id: agent.id,
    /** A warm one gets each task that it is free for. */
    isWarm: false,
    does: () => undefined,
    check: () => 'passed',
    /** It comes back from an outage. */
    reboots: true,
    ...traits,
    boot: randomUUID(),
    polls: 0,
    checks: [],
    tasks: 0,
    outages: 0,
  };
  const stopping = new AbortController();
  const { signal } = stopping;

  function poll() {
    const host = { ...HOST, name, id: machine.boot };
    const warmTrees = machine.isWarm ? [warmTree] : [];
    const offer = { ...agent.profile, host, abilities, untrustedWork: 'sandboxed', warmTrees };
    offer.suites = ['ops', 'model'];
    machine.polls += 1;
    return lab.call('POST /api/leases', { ...offer, waitSeconds: 20 }, { token, signal });
  }

  async function check(order) {
    machine.checks.push(order.recovery);
    const report = { outcome: machine.check(order), detail: 'As scripted.' };
    expect((await lab.call(`PUT /api/checks/${order.id}`, report, { token })).status).toBe(204);
  }

  async function work(lease) {
    const { evidence, wentDown } = perform(lease.spec, machine.does);
    machine.tasks += 1;
    await lease.evidence(0, evidence);
    if (!wentDown) return lease.end('completed', { evidenceChunks: 1 });
    machine.outages += 1;
    machine.boot = randomUUID();
    if (!machine.reboots) stopping.abort();
  }

  async function serve() {
    while (!signal.aborted) {
      const { body } = await poll();
      if (body.check) await check(body.check);
      if (body.lease) await work(agent.holding(body.lease));
    }
  }

  const serving = serve().catch((error) => {
    if (!signal.aborted) throw error;
  });
  const stop = () => {
    stopping.abort();
    return serving;
  };
  onTestFinished(stop);
  return Object.assign(machine, { stop });
}

/** The evidence of a task, which ends with the naming of a batch if that holds a lethal case. */
function perform(spec, does) {
  const deed = (name, side) => does(name, spec[side].env.CHANGE ?? 'base');
  if (spec.suite === 'model') {
    const faultsOf = (side) => ({ faults: deed('model', side) ?? [] });
    const sides = { base: faultsOf('base'), head: faultsOf('head') };
    return { evidence: simulateModels({ policy: spec.policy, ...sides }).evidence };
  }
  const scriptOf = (side) => ({
    cases: CASES.map(({ name }) => ({ name, does: deed(name, side) })),
  });
  const { evidence } = simulate({
    base: scriptOf('base'),
    head: scriptOf('head'),
    policy: spec.policy,
  });
  const last = evidence.findIndex(({ type }, index) => {
    const batch = type === 'batch' ? suspectsIn(evidence.slice(0, index + 1)) : null;
    return batch?.cases.some((name) => deed(name, batch.side) === 'lethal');
  });
  return { evidence: last < 0 ? evidence : evidence.slice(0, last + 1), wentDown: last >= 0 };
}
