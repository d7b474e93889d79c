import { capabilitiesOf } from '../../core/devices/capabilities.ts';
import { classOf, lineageOf } from '../../core/devices/classes.ts';
import { uncoveredBy } from '../../core/devices/coverage-gaps.ts';
import { vendorOf } from '../../core/devices/vendors.ts';
import type { FleetDevice, FleetView } from '../../core/protocol/fleet.ts';
import { progressSchema } from '../../core/protocol/job.ts';
import { listSkips } from '../health/class-skips.ts';
import { type AllowedRepositories, reaches, within } from '../identity/rights.ts';
import type { Database } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { describeAgents } from './agents.ts';
import { activityOfDevices, NO_ACTIVITY } from './device-activity.ts';

const JOB = { id: true, runId: true, target: true, run: { select: { repositoryName: true } } };
const WORK = { task: { select: { job: { select: JOB } } } } satisfies Prisma.AttemptInclude;

export async function describeFleet(db: Database, reach: AllowedRepositories): Promise<FleetView> {
  const [agents, skips, open, records, waiting] = await Promise.all([
    describeAgents(db, reach),
    listSkips(db, reach),
    db.attempt.findMany({ where: { ending: null }, include: WORK }),
    activityOfDevices(db, reach),
    db.task.findMany({
      where: { state: 'queued', job: { run: { repositoryName: within(reach) } } },
      select: { job: { select: { class: true } } },
    }),
  ]);
  const devices = agents.flatMap(({ devices: own, ...agent }) =>
    own.map(({ drain, fitness, ...device }): FleetDevice => {
      const isIts = (row: { agentId: string; deviceId: string }): boolean =>
        row.agentId === agent.id && row.deviceId === device.id;
      const attempt = open.find(isIts);
      const { busy, health, environment } = records.find(isIts) ?? NO_ACTIVITY;
      return {
        agent,
        device,
        class: classOf(device, agent.host),
        lineage: lineageOf(device, agent.host),
        vendor: vendorOf(device),
        capabilities: capabilitiesOf(device).map(({ name }) => name),
        state: stateOf(agent.connected, attempt !== undefined),
        drain,
        fitness,
        work: attempt ? workOf(attempt, reach) : null,
        load: { busy, queued: waiting.filter(({ job }) => job.class === device.class).length },
        health,
        environment,
      };
    }),
  );
  return { devices, skips, uncovered: uncoveredBy(devices.map(({ device }) => device)) };
}

function stateOf(connected: boolean, working: boolean): FleetDevice['state'] {
  if (working) return 'busy';
  return connected ? 'idle' : 'offline';
}

function workOf(
  { task: { job }, progress }: Prisma.AttemptGetPayload<{ include: typeof WORK }>,
  reach: AllowedRepositories,
): FleetDevice['work'] {
  const { id: jobId, runId, target, run } = job;
  if (!reaches(reach, run.repositoryName)) return null;
  const repository = run.repositoryName;
  return { repository, runId, jobId, target, progress: progressSchema.nullable().parse(progress) };
}
