import type { BundleSharing } from '../../agent/bundles/obtain.ts';
import type { NativePartsRequest } from '../../agent/bundles/sharing/probe-and-layer.ts';
import { nativePartsFromLab } from '../../agent/bundles/sharing/probe-and-layer.ts';
import { withAbi } from '../../agent/devices/abi.ts';
import { describeHost } from '../../agent/devices/host.ts';
import type { AgentContext } from '../../agent/job.ts';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { ToolchainCatalog } from '../../agent/toolchains/catalog.ts';
import type { Toolchain } from '../../agent/toolchains/toolchain.ts';
import { localTransport } from '../../agent/transports/local.ts';
import type { RemoteHost } from '../../agent/transports/remote/remote-host.ts';
import { partsOfPlatform, platformOf } from '../../core/devices/platform.ts';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import type { BuildTools } from './build-tools.ts';
import { machineBuildTools, prebuiltParts } from './build-tools.ts';
import { createMachineContext } from './machine-context.ts';
import { readOwnerSettings } from './owner-settings.ts';

export interface BuildingFlags {
  build: boolean;
  buildFor?: string[];
  buildOnly?: true;
}

interface Outset extends Omit<NativePartsRequest, 'host'> {
  env: NodeJS.ProcessEnv;
  remote?: RemoteHost;
}
type Equipping = Outset & NativePartsRequest;

const NO_TOOLCHAIN: Toolchain = { cmakeArgs: [] };

/** An agent's bench, with its part in the lab's shared builds. */
export async function createAgentContext(
  flags: BuildingFlags,
  outset: Outset,
): Promise<AgentContext> {
  const { env, folder, signal, remote } = outset;
  if (!(await readOwnerSettings(env)).downloads.bundles) {
    if (flags.build && !isBuilder(flags)) return createMachineContext(env, folder, signal, remote);
    const needing = '--no-build, --build-only and --build-for need shared bundles';
    throw new InputError(`${needing}, and the owner's settings turn \`downloads.bundles\` off.`);
  }
  const transport = remote?.transport ?? localTransport(hostVariables(env));
  const host = await withAbi(remote?.host ?? (await describeHost()), transport);
  const equip = (): Promise<BuildTools> => kitFor(flags, { ...outset, host });
  const bench = { ...(await createMachineContext(env, folder, signal, remote, equip)), host };
  return { ...bench, sharing: await sharingOf(bench, flags, outset) };
}

async function sharingOf(
  { host, site, probe, layer }: AgentContext,
  flags: BuildingFlags,
  { env, signal }: Outset,
): Promise<BundleSharing> {
  const compiles = site.toolchain !== NO_TOOLCHAIN;
  const kits = new Map<string, BuildTools>();
  if (compiles) kits.set(platformOf(host), { toolchain: site.toolchain, probe, layer });
  // What these variables name is for the host alone.
  const unnamed = { ...env, VKLAB_PROBE: undefined, VKLAB_LAYER: undefined };
  for (const platform of flags.buildFor ?? []) {
    if (kits.has(platform)) continue;
    kits.set(platform, await machineBuildTools(unnamed, signal, partsOfPlatform(platform)));
  }
  const toolchains = new Map([...kits].map(([platform, { toolchain }]) => [platform, toolchain]));
  const role = compiles ? ownRole(flags) : 'tests';
  return { role, offers: new ToolchainCatalog(toolchains, site.env), nativeParts: kits };
}

const ownRole = ({ buildOnly }: BuildingFlags): BundleSharing['role'] =>
  buildOnly ? 'builds' : 'both';

function isBuilder({ buildOnly, buildFor }: BuildingFlags): boolean {
  return Boolean(buildOnly || buildFor);
}

/** A machine that can't even compile the probe for its host takes everything from the lab. */
async function kitFor(flags: BuildingFlags, equipping: Equipping): Promise<BuildTools> {
  const { env, remote, logger, signal } = equipping;
  if (!flags.build) return kitFromLab(equipping);
  try {
    return await machineBuildTools(env, signal, remote?.host);
  } catch (lack) {
    const isExpected = lack instanceof LabError || lack instanceof InputError;
    if (!isExpected || isBuilder(flags) || signal.aborted) throw lack;
    logger.warn({ reason: lack.message }, "cannot compile, and takes the lab's builds");
    return kitFromLab(equipping).catch((error: unknown) => {
      if (messageOf(error) !== lack.message) lack.message += `\n${messageOf(error)}`;
      throw lack;
    });
  }
}

async function kitFromLab(equipping: Equipping): Promise<BuildTools> {
  const { probe, layer } = await prebuiltParts(equipping.env);
  if (probe && layer) return { toolchain: NO_TOOLCHAIN, probe, layer };
  const fetched = await nativePartsFromLab(equipping);
  return { toolchain: NO_TOOLCHAIN, probe: probe ?? fetched.probe, layer: layer ?? fetched.layer };
}
