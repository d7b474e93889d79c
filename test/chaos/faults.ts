import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type LabClient, UnreachableError } from '../../cli/client/lab-client.ts';
import { git } from '../support/git.ts';
import { packOf } from '../support/pack.ts';
import { scratchFolder } from '../support/vklab.ts';
import type { Dice } from './dice.ts';
import type { ChaosLab } from './lab.ts';
import { REPOSITORY } from './orders.ts';
import type { Service } from './service.ts';

/** `hit` is whether the fault was seen to reach the product. */
export type Fault = (lab: ChaosLab, dice: Dice) => Promise<{ what: string; hit: boolean }>;

/** How long a fault waits for its victim to be at work, or to notice. */
const patience = () => AbortSignal.timeout(10_000);

const linksOf = ({ agents, replicas }: ChaosLab) => [
  ...agents.map(({ toLab }) => toLab),
  ...replicas.flatMap(({ toPostgres, toRedis }) => [toPostgres, toRedis]),
];

/** Waits until an agent is some way into a task, and gives whether it got one. */
async function midTask(agent: Service, dice: Dice) {
  const intoMs = dice.between(0, 250);
  const task = await agent.says(/task started/, patience());
  await delay(intoMs);
  return task !== null;
}

const OPEN_LEASES = `
  SELECT FROM "Attempt" JOIN "Agent" ON "Agent".id = "agentId" WHERE name = $1 AND ending IS NULL`;

/** No fixed time would do, since each outage of the lab starts the leases afresh. */
async function untilLeaseless(postgres: ChaosLab['postgres'], agent: string) {
  const signal = AbortSignal.timeout(60_000);
  while (!signal.aborted) {
    const leases = await postgres.sql(OPEN_LEASES, [agent]).catch(() => null);
    if (leases?.length === 0) return;
    await delay(400);
  }
}

/** A sound pack may be turned away, but not as a fault of its sender's. */
async function tryUpload(client: LabClient) {
  const folder = await scratchFolder();
  const packFile = join(folder, 'pack');
  await git(folder, 'init', '--quiet');
  await writeFile(packFile, await packOf(folder, [await git(folder, 'write-tree')]));
  await client.uploadPack(REPOSITORY, packFile).catch((error) => {
    if (!(error instanceof UnreachableError)) throw error;
  });
}

export const FAULTS = {
  async 'kill an agent'({ agents }, dice) {
    const { service } = dice.pick(agents);
    const hadTask = await midTask(service, dice);
    return { what: service.name, hit: (await service.kill()) && hadTask };
  },

  async 'kill a replica'({ replicas }, dice) {
    const { service } = dice.pick(replicas);
    const work = await service.says(/Leased a task|A lease ended/, patience());
    return { what: service.name, hit: (await service.kill()) && work !== null };
  },

  async 'restart PostgreSQL'({ postgres }, dice) {
    const signal = dice.pick(['SIGINT', 'SIGQUIT'] as const);
    const downMs = dice.between(0, 2000);
    const hit = await postgres.restart(signal, downMs);
    return { what: `${signal}, down for ${downMs} ms`, hit };
  },

  async 'wipe Redis'({ redis }, dice) {
    const how = dice.pick(['flush', 'kill'] as const);
    const keys = await redis.wipe(how);
    return { what: `${how}, ${keys} keys`, hit: keys > 0 };
  },

  async 'cut connections'(lab, dice) {
    const links = dice.shuffle(linksOf(lab)).slice(0, dice.between(1, 4));
    const times = dice.between(1, 5);
    let broken = 0;
    for (let time = 0; time < times; time += 1) {
      for (const link of links) broken += link.unplug();
      await delay(dice.between(0, 300));
      for (const link of links) link.plugIn();
      await delay(dice.between(50, 400));
    }
    const what = `${links.map(({ name }) => name).join(', ')}; ${times} times, ${broken} broken`;
    return { what, hit: broken > 0 };
  },

  async 'delay connections'(lab, dice) {
    const link = dice.pick(linksOf(lab));
    const ms = dice.between(20, 500);
    const packets = await link.slowDown(() => delay(ms), delay(dice.between(1000, 2500)));
    return { what: `${link.name}, ${packets} packets by ${ms} ms`, hit: packets > 0 };
  },

  async 'delay an agent past its lease'({ agents, postgres }, dice) {
    const { service, toLab } = dice.pick(agents);
    await service.says(/task started/, patience());
    const expiry = untilLeaseless(postgres, service.name);
    await toLab.slowDown(() => expiry, expiry);
    const refusal = await service.says(/The lease is over/, patience());
    return { what: service.name, hit: refusal !== null };
  },

  async 'repeat uploads'({ balancer }, dice) {
    const copies = await balancer.repeatUploads(delay(dice.between(1000, 3000)));
    return { what: `${copies} copies answered`, hit: copies > 0 };
  },

  async "fill an agent's disk"({ agents }, dice) {
    // It takes no task once its disk is full, and a task that builds nothing writes next to nothing.
    const signal = patience();
    const building = agents.map(async ({ service }) => {
      await service.says(/"head":"new .*task started/, signal);
      return service;
    });
    const service = await Promise.race(building);
    await delay(dice.between(0, 100));
    const notice = service.says(/ENOSPC|No space left|its disk has less/, patience());
    await service.machine.fillDisk();
    const said = await notice;
    await service.machine.freeDisk();
    return { what: `${service.name}, which said "${said}"`, hit: said !== null };
  },

  async "fill the replicas' disk"({ replicas, client }, dice) {
    const { machine } = replicas[0].service;
    const signal = patience();
    const notice = Promise.race(
      replicas.map(({ service }) => service.says(/ENOSPC|No space left/, signal)),
    );
    await machine.fillDisk();
    const hit = (await notice) !== null;
    const ms = dice.between(0, 2000);
    await Promise.all([delay(ms), tryUpload(client)]).finally(machine.freeDisk);
    return { what: `for ${ms} ms more once noticed`, hit };
  },
} satisfies Record<string, Fault>;

export type Kind = keyof typeof FAULTS;
export const KINDS = Object.keys(FAULTS) as Kind[];
