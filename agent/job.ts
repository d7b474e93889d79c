import { posix, win32 } from 'node:path';
import { untestedCapabilities } from '../core/devices/capabilities.ts';
import type { Device, Host } from '../core/devices/device.ts';
import type { Program } from '../core/engine/process/launch.ts';
import type { JobSpec } from '../core/engine/suite.ts';
import { LabError } from '../core/errors.ts';
import { lacksValidation } from '../core/layer/validation.ts';
import type { OwnerSettings } from '../core/owner/settings.ts';
import type { Supply } from '../core/protocol/build.ts';
import type { Build } from '../core/protocol/evidence.ts';
import type { Progress, SideName } from '../core/protocol/job.ts';
import { SIDES } from '../core/protocol/job.ts';
import type { RunTrust } from '../core/protocol/trust.ts';
import { checksCases, needsOf } from '../core/suites/registry.ts';
import type { Evidence } from '../core/suites/schemas.ts';
import type { BuildResult } from './bundles/build/build-tree.ts';
import type { BuildRequest, BuildSite } from './bundles/build/builder.ts';
import type { FetchSource } from './bundles/build/source-cache.ts';
import { shadersOf } from './bundles/bundle.ts';
import type { BundleSharing } from './bundles/obtain.ts';
import { obtainSides } from './bundles/obtain.ts';
import type { BundleExchange } from './bundles/sharing/transfer.ts';
import type { HoldPath } from './cache/lru-folders.ts';
import { withHolds } from './cache/lru-folders.ts';
import { combineSides } from './combination.ts';
import { describeEnvironment } from './devices/environment.ts';
import type { DevicePin } from './devices/pin.ts';
import { pinDevice } from './devices/pin.ts';
import type { PauseCheck } from './pause-checks.ts';
import { ownLibrariesFirst } from './platforms/program-paths.ts';
import { releasedSides } from './releases/sides.ts';
import type { Containment } from './sandbox/task-isolation.ts';
import { withIsolation } from './sandbox/task-isolation.ts';
import type { LayerLocation } from './suites/layer-recorder.ts';
import type { LaunchGuard } from './suites/run-program.ts';
import type { CombineSides } from './suites/run-suite.ts';
import { runSuite } from './suites/run-suite.ts';
import { executableName } from './toolchains/tool-versions.ts';
import { localTransport } from './transports/local.ts';
import type { Transport } from './transports/transport.ts';

/** All that it takes to build a job and run it on a host's GPUs. */
export interface AgentContext {
  site: BuildSite;
  host: Host;
  transport: Transport;
  probe: string;
  layer: LayerLocation;
  /** Where the models that are fetched are kept. */
  modelsFolder: string;
  /** Without it, untrusted work is refused. */
  containment?: Containment;
  /** Without it, the agent neither fetches a bundle nor builds one for others. */
  sharing?: BundleSharing;
  owner: OwnerSettings;
  /** The host gets tasks only while all of these are open. */
  pauseChecks: PauseCheck[];
  /** Those of the gates that also take the host back from a running task. */
  ownerChecks: PauseCheck[];
}

export interface JobAssignment extends RunTrust {
  repository: string;
  spec: JobSpec;
  deviceId: string;
  guard?: LaunchGuard;
  fetchSource: FetchSource;
  /** Present when the lab has arranged the builds. */
  exchange?: { supply: Supply; connect: (signal: AbortSignal) => BundleExchange['lab'] };
  record: (evidence: Evidence) => Promise<void>;
  log: (line: string) => void;
  progress: (progress: Progress) => void;
  signal: AbortSignal;
}

/** Builds both sides and runs the suite on one GPU. All that it finds goes to `record`. */
export function performJob(context: AgentContext, assignment: JobAssignment): Promise<void> {
  return withHolds((hold) => performHolding(context, assignment, hold));
}

async function performHolding(
  context: AgentContext,
  assignment: JobAssignment,
  hold: HoldPath,
): Promise<void> {
  const { spec, trust, baseTrust, deviceId, record, log, signal } = assignment;
  if (checksCases(spec) && spec.policy.twin && 'problem' in context.layer) {
    return record({ type: 'layer', side: 'head', problem: context.layer.problem, faults: null });
  }
  if (trust === 'trusted' && baseTrust === 'trusted')
    return buildAndRun(context, assignment, { hold });
  const { site, transport: machine, probe, containment } = context;
  if (!containment) throw new LabError('This machine takes no untrusted work.');
  log(`vklab: this job is untrusted, and runs ${containment.work}`);
  const { device } = await pinDevice({ probe, transport: machine, deviceId, env: {}, signal });
  const grounds = { machine, builder: localTransport(site.env), containment, folder: site.folder };
  await withIsolation(grounds, async (isolation) => {
    // A trusted base runs there too, or the sandbox would be a difference between the sides.
    const transport = await isolation.transportTo(device, 'copied');
    const isolations = { head: isolation, ...(baseTrust === 'untrusted' && { base: isolation }) };
    await buildAndRun({ ...context, transport }, assignment, { hold, isolations });
  });
}

async function buildAndRun(
  context: AgentContext,
  assignment: JobAssignment,
  keeping: Pick<BuildRequest, 'hold' | 'isolations'>,
): Promise<void> {
  const { spec, record, log, progress, signal } = assignment;
  const { archive } = needsOf(spec);
  const { base, head, combine }: Prepared = archive
    ? await releasedSides(context, assignment, archive)
    : await builtSides(context, assignment, keeping);
  if (!base || !head) return;
  const { transport, layer, modelsFolder } = context;
  const { downloads } = context.owner;
  const allowed = { mayDownload: downloads.models, ownBuildsOnly: !downloads.bundles };
  const runner = { transport, log, progress, signal, ...allowed, guard: assignment.guard };
  await runSuite({
    spec,
    programs: { base, head },
    combine,
    layer,
    modelsFolder,
    record,
    ...runner,
  });
}

type Prepared = Partial<Record<SideName, Program>> & { combine?: CombineSides };

async function builtSides(
  context: AgentContext,
  assignment: JobAssignment,
  keeping: Pick<BuildRequest, 'hold' | 'isolations'>,
): Promise<Prepared> {
  const built = await obtainSides(context, assignment, keeping);
  const programs: Partial<Record<SideName, Program>> = {};
  for (const side of SIDES) programs[side] = await prepare(context, assignment, side, built[side]);
  const { base, head } = built;
  if (!base.bundle || !head.bundle) return programs;
  const sides = { ...keeping, bundles: { base: base.bundle, head: head.bundle } };
  const combine: CombineSides = async (tests) => {
    const combined = await combineSides(context, assignment, sides, tests);
    if (!combined || 'problem' in combined) return combined;
    const backend = tests === 'base' ? 'head' : 'base';
    const pin = await pinSide(context, assignment, backend);
    const program = await programIn(combined.bin, pin, context, assignment);
    return { ...program, readShaders: programs[backend]?.readShaders };
  };
  return { ...programs, combine };
}

function pinSide(
  { transport, probe }: AgentContext,
  { spec, deviceId, signal }: JobAssignment,
  side: SideName,
): Promise<DevicePin> {
  return pinDevice({ probe, transport, deviceId, env: spec[side].env, signal });
}

/** Records a side's build and environment, and gives its program if it has one. */
async function prepare(
  context: AgentContext,
  assignment: JobAssignment,
  side: SideName,
  built: BuildResult,
): Promise<Program | undefined> {
  const { host, transport } = context;
  const { spec, record } = assignment;
  // Pinned only now, since devices can move in the minutes that a build takes.
  const pin = await pinSide(context, assignment, side);
  const { device, loader, env } = pin;
  const build = built.bundle ? built.bundle.facts : built.facts;
  const environment = await describeEnvironment({ transport, host, env, device, loader, build });
  await record({ type: 'environment', side, environment });
  await record({ type: 'build', side, ...describeBuild(built, device) });
  if (!built.bundle || lacksValidation(needsOf(spec), environment)) return undefined;
  const program = await programIn(built.bundle.bin, pin, context, assignment);
  return { ...program, readShaders: () => shadersOf(built.bundle) };
}

/** Sends a folder of binaries to the device's host. */
async function programIn(
  folder: string,
  { device, env, backend, allGpus }: DevicePin,
  { transport }: AgentContext,
  { spec, deviceId }: JobAssignment,
): Promise<Program> {
  const bin = await transport.push(folder);
  const { target, modelBench, tools = [] } = spec.build;
  const { os } = transport;
  const { join } = os === 'win32' ? win32 : posix;
  return {
    file: join(bin, executableName(target, os)),
    modelBench: modelBench && join(bin, executableName(modelBench, os)),
    env: { ...env, ...ownLibrariesFirst(bin, { ...transport.env, ...env }, os) },
    tools: Object.fromEntries(tools.map((tool) => [tool, join(bin, executableName(tool, os))])),
    allGpus,
    backend,
    deviceName: device.name,
    pci: device.pci,
    deviceId,
  };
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
