import { join } from 'node:path';
import { untestedCapabilities } from '../core/devices/capabilities.ts';
import type { Device } from '../core/devices/device.ts';
import type { Program } from '../core/engine/process/launch.ts';
import { LabError } from '../core/errors.ts';
import { lacksValidation } from '../core/layer/validation.ts';
import type { Build } from '../core/protocol/build-and-environment.ts';
import { SIDES, type SideName } from '../core/protocol/job.ts';
import type { RunTrust } from '../core/protocol/trust.ts';
import { checksCases, needsOf } from '../core/suites/registry.ts';
import type { Evidence } from '../core/suites/schemas.ts';
import type { BuildResult } from './bundles/build/build-bundle.ts';
import { backendSideOf } from './bundles/combine-sides.ts';
import {
  type BundleRequest,
  buildForLab,
  type JobBinaries,
  obtainBinaries,
} from './bundles/obtain.ts';
import { type Binaries, pushBinaries } from './bundles/push-binaries.ts';
import { keyOf, withHolds } from './cache/lru-folders.ts';
import type { AgentContext } from './context.ts';
import { describeEnvironment } from './devices/environment.ts';
import { type DevicePin, pinDevice } from './devices/pin.ts';
import { withDriver } from './devices/unpacked-drivers.ts';
import { type TaskIsolation, withIsolation } from './sandbox/task-isolation.ts';
import type { LaunchGuard } from './suites/run-program.ts';
import { type CombineSides, runSuite } from './suites/run-suite.ts';
import { localTransport } from './transports/local.ts';
import type { Transport } from './transports/transport.ts';

export interface JobAssignment extends BundleRequest, RunTrust {
  deviceId: string;
  guard?: LaunchGuard;
  record: (evidence: Evidence) => Promise<void>;
}

/** Gets both sides' binaries and runs the suite on one GPU. All that it finds goes to `record`. */
export function performJob(context: AgentContext, assignment: JobAssignment): Promise<void> {
  const { transport, layer, containment } = context;
  const { spec, deviceId, record, log, signal } = assignment;
  return withHolds(async (hold) => {
    const job = { ...assignment, hold };
    if (checksCases(spec) && spec.policy.twin && 'problem' in layer) {
      return record({ type: 'layer', side: 'head', problem: layer.problem, faults: null });
    }
    if (isTrusted(job)) return obtainAndRun(context, job);
    if (!containment) throw new LabError('This machine takes no untrusted work.');
    log(`vklab: this job is untrusted, and runs ${containment.work}`);
    const { device } = await pinDevice({ ...context, deviceId, env: {}, signal });
    const { env, folder } = context.site;
    const site = { machine: transport, builder: localTransport(env), containment, folder };
    await withIsolation(site, async (isolation) => {
      // A trusted base runs there too, or the sandbox would be a difference between the sides.
      const isolated = await isolation.transportTo(device, 'copied');
      await obtainAndRun({ ...context, transport: isolated }, isolatedIn(isolation, job));
    });
  });
}

/** Does a task that only builds what another agent is to run. */
export function buildForOthers(context: AgentContext, assignment: JobAssignment): Promise<void> {
  const { site, containment } = context;
  const build = (job: JobAssignment): Promise<void> =>
    withHolds((hold) => buildForLab(context, { ...job, hold }));
  if (isTrusted(assignment)) return build(assignment);
  if (containment?.work !== 'sandboxed') {
    throw new LabError('This machine has no sandbox in which to build untrusted code for others.');
  }
  const machine = localTransport(site.env);
  return withIsolation({ machine, containment, folder: site.folder }, (isolation) =>
    build(isolatedIn(isolation, assignment)),
  );
}

function isTrusted({ trust, baseTrust }: RunTrust): boolean {
  return trust === 'trusted' && baseTrust === 'trusted';
}

function isolatedIn(isolation: TaskIsolation, job: JobAssignment): JobAssignment {
  const base = job.baseTrust === 'untrusted' ? isolation : undefined;
  return { ...job, isolations: { base, head: isolation } };
}

async function obtainAndRun(context: AgentContext, job: JobAssignment): Promise<void> {
  const { transport, host, layer, modelsFolder, owner } = context;
  const { spec, record } = job;
  const needs = needsOf(spec);
  const obtained = await obtainBinaries(context, job);
  const programs: Partial<Record<SideName, Program>> = {};
  for (const side of SIDES) {
    const { binaries, build, archiveProblem: problem } = obtained[side];
    // Pinned only now, since devices can move in the minutes that a build takes.
    const pin = await pinSide(context, job, side);
    const facts = build?.bundle ? build.bundle.facts : build?.facts;
    const environment = await describeEnvironment({ ...pin, transport, host, build: facts });
    if (needs.archive) environment['build.archive'] = needs.archive.source;
    await record({ type: 'environment', side, environment });
    if (problem) return record({ type: 'unusable', role: side, problem });
    if (build) await record({ type: 'build', side, ...describeBuild(build, pin.device) });
    if (!binaries || lacksValidation(needs, environment)) continue;
    const identity = identityOf(job, side, build, pin.device);
    programs[side] = { ...(await programOn(transport, binaries, pin, job)), identity };
  }
  const { base, head } = programs;
  if (!base || !head) return;
  await runSuite({
    ...job,
    programs: { base, head },
    combine: combinerOf(context, job, obtained),
    transport,
    layer,
    modelsFolder,
    outputsFolder: join(context.site.folder, 'outputs'),
    mayDownload: owner.downloads.models,
    ownBuildsOnly: !owner.downloads.bundles,
  });
}

/** What untrusted code prints is never kept for another job. */
function identityOf(
  { isolations }: JobAssignment,
  side: SideName,
  build: BuildResult | null | undefined,
  device: Device,
): string | undefined {
  return build?.bundle && !isolations?.[side] ? keyOf(build.bundle, device) : undefined;
}

function combinerOf(
  context: AgentContext,
  job: JobAssignment,
  { combine }: JobBinaries,
): CombineSides | undefined {
  if (!combine) return undefined;
  return async (tests) => {
    const combined = await combine(tests);
    if (!combined || 'problem' in combined) return combined;
    const pin = await pinSide(context, job, backendSideOf(tests));
    return programOn(context.transport, combined, pin, job);
  };
}

function pinSide(
  context: AgentContext,
  { spec, deviceId, signal }: JobAssignment,
  side: SideName,
): Promise<DevicePin> {
  return pinDevice({ ...context, deviceId, env: spec[side].env, signal });
}

async function programOn(
  transport: Transport,
  binaries: Binaries,
  { device, env, driver, backend, allGpus }: DevicePin,
  { deviceId }: JobAssignment,
): Promise<Program> {
  const pushed = await pushBinaries(binaries, env, transport);
  const program = { ...pushed, env: withDriver(pushed.env, driver, transport.env) };
  return { ...program, allGpus, backend, deviceName: device.name, pci: device.pci, deviceId };
}

function describeBuild(built: BuildResult, device: Device): Build {
  if (!built.bundle) {
    const { seconds, failure } = built;
    return { seconds, cached: false, libraryBytes: 0, failure, untested: [] };
  }
  const { seconds, libraryBytes, facts } = built.bundle;
  const untested = untestedCapabilities(device, facts.glslcExtensions);
  return { seconds, cached: built.cached, libraryBytes, failure: null, untested };
}
