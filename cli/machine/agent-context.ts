import type { BundleSharing } from '../../agent/bundles/obtain.ts';
import {
  type NativePartsRequest,
  nativePartsFromLab,
} from '../../agent/bundles/sharing/probe-and-layer.ts';
import type { AgentContext } from '../../agent/context.ts';
import { withAbi } from '../../agent/devices/abi.ts';
import { describeHost } from '../../agent/devices/host.ts';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { ToolchainCatalog } from '../../agent/toolchains/catalog.ts';
import type { Toolchain } from '../../agent/toolchains/toolchain.ts';
import { localTransport } from '../../agent/transports/local.ts';
import type { RemoteHost } from '../../agent/transports/remote/remote-host.ts';
import { partsOfPlatform, platformOf } from '../../core/devices/platform.ts';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import { type BuildTools, machineBuildTools, prebuiltParts } from './build-tools.ts';
import { createMachineContext } from './machine-context.ts';
import { readOwnerSettings } from './owner-settings.ts';

export interface BuildingFlags {
  build: boolean;
  buildFor?: string[];
  buildOnly?: true;
}

interface AgentStartup extends Omit<NativePartsRequest, 'host'> {
  env: NodeJS.ProcessEnv;
  remote?: RemoteHost;
}
type ToolsRequest = AgentStartup & NativePartsRequest;

const NO_TOOLCHAIN: Toolchain = { cmakeArgs: [] };

/** The machine's context, with the agent's role in the lab's shared builds. */
export async function createAgentContext(
  flags: BuildingFlags,
  startup: AgentStartup,
): Promise<AgentContext> {
  const { env, folder, signal, remote } = startup;
  if (!(await readOwnerSettings(env)).downloads.bundles) {
    if (flags.build && !isBuilder(flags)) return createMachineContext(env, folder, signal, remote);
    const needing = '--no-build, --build-only and --build-for need shared bundles';
    throw new InputError(`${needing}, and the owner's settings turn \`downloads.bundles\` off.`);
  }
  const transport = remote?.transport ?? localTransport(hostVariables(env));
  const host = await withAbi(remote?.host ?? (await describeHost()), transport);
  const getTools = (): Promise<BuildTools> => buildToolsFor(flags, { ...startup, host });
  const context = { ...(await createMachineContext(env, folder, signal, remote, getTools)), host };
  return { ...context, sharing: await sharingOf(context, flags, startup) };
}

async function sharingOf(
  { host, site, probe, layer }: AgentContext,
  flags: BuildingFlags,
  { env, signal }: AgentStartup,
): Promise<BundleSharing> {
  const compiles = site.toolchain !== NO_TOOLCHAIN;
  const byPlatform = new Map<string, BuildTools>();
  if (compiles) byPlatform.set(platformOf(host), { toolchain: site.toolchain, probe, layer });
  // The prebuilt parts that these variables name fit only the host's platform.
  const withoutPrebuilt = { ...env, VKLAB_PROBE: undefined, VKLAB_LAYER: undefined };
  for (const platform of flags.buildFor ?? []) {
    if (byPlatform.has(platform)) continue;
    byPlatform.set(
      platform,
      await machineBuildTools(withoutPrebuilt, signal, partsOfPlatform(platform)),
    );
  }
  const toolchains = new Map(
    [...byPlatform].map(([platform, { toolchain }]) => [platform, toolchain]),
  );
  const role = compiles ? ownRole(flags) : 'tests';
  return { role, toolchains: new ToolchainCatalog(toolchains, site.env), nativeParts: byPlatform };
}

const ownRole = ({ buildOnly }: BuildingFlags): BundleSharing['role'] =>
  buildOnly ? 'builds' : 'both';

function isBuilder({ buildOnly, buildFor }: BuildingFlags): boolean {
  return Boolean(buildOnly || buildFor);
}

/** A machine that can't even compile the probe for its host takes everything from the lab. */
async function buildToolsFor(flags: BuildingFlags, request: ToolsRequest): Promise<BuildTools> {
  const { env, remote, logger, signal } = request;
  if (!flags.build) return buildToolsFromLab(request);
  try {
    return await machineBuildTools(env, signal, remote?.host);
  } catch (failure) {
    const isExpected = failure instanceof LabError || failure instanceof InputError;
    if (!isExpected || isBuilder(flags) || signal.aborted) throw failure;
    logger.warn({ reason: failure.message }, "cannot compile, and takes the lab's builds");
    return buildToolsFromLab(request).catch((error: unknown) => {
      if (messageOf(error) !== failure.message) failure.message += `\n${messageOf(error)}`;
      throw failure;
    });
  }
}

async function buildToolsFromLab(request: ToolsRequest): Promise<BuildTools> {
  const { probe, layer } = await prebuiltParts(request.env);
  if (probe && layer) return { toolchain: NO_TOOLCHAIN, probe, layer };
  const fetched = await nativePartsFromLab(request);
  return { toolchain: NO_TOOLCHAIN, probe: probe ?? fetched.probe, layer: layer ?? fetched.layer };
}
