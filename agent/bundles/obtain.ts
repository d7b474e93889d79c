// The way into this folder: it decides where the binaries of a job come from.
import type { JobSpec } from '../../core/engine/suite.ts';
import { LabError } from '../../core/errors.ts';
import type { BuiltShader } from '../../core/layer/shader-index.ts';
import type { Model } from '../../core/options/model-source.ts';
import type { OwnerSettings } from '../../core/owner/settings.ts';
import type { BundleSupply } from '../../core/protocol/build.ts';
import type { SideName } from '../../core/protocol/job.ts';
import { checksCases, needsOf } from '../../core/suites/registry.ts';
import { executableName } from '../platforms/program-paths.ts';
import type { NativeParts } from '../toolchains/build-probe-and-layer.ts';
import type { ToolchainCatalog } from '../toolchains/catalog.ts';
import type { Transport } from '../transports/transport.ts';
import type { BuildResult } from './build/build-bundle.ts';
import { type BuildRequest, type BuildSite, buildSides, planBuild } from './build/builder.ts';
import { type Bundle, shadersOf } from './bundle.ts';
import { backendSideOf, type CombineRequest, combineSides } from './combine-sides.ts';
import type { Binaries } from './push-binaries.ts';
import { openRelease } from './releases/release.ts';
import {
  buildOrderedSides,
  obtainSharedSides,
  planSharedBuild,
  type SharedBuildRequest,
} from './sharing/shared-builds.ts';
import type { BundleExchange } from './sharing/transfer.ts';

/** An agent's part in the builds that a lab shares. */
export interface BundleSharing {
  role: 'builds' | 'tests' | 'both';
  toolchains: ToolchainCatalog;
  /** The probe and the layer for each platform that it builds for. */
  nativeParts: Map<string, NativeParts>;
}

/** What this machine has, and may use, to get binaries. */
export interface BundleSources {
  site: BuildSite;
  /** Without it, the agent neither fetches a bundle nor builds one for others. */
  sharing?: BundleSharing;
  /** Where downloads are kept: models, and released archives. */
  modelsFolder: string;
  owner: OwnerSettings;
  /** Leads to the host that will run the binaries. */
  transport: Transport;
}

export interface BundleRequest extends Omit<BuildRequest, 'recipe' | 'trees'> {
  spec: JobSpec;
  /** Present when the lab has arranged who builds each side. */
  exchange?: { supply: BundleSupply; connect: (signal: AbortSignal) => BundleExchange['lab'] };
}

/** It has no `binaries` if the source does not build, or the released archive can't be used. */
interface ObtainedSide {
  binaries?: Binaries;
  build?: BuildResult;
  archiveProblem?: string;
}

export interface JobBinaries extends Record<SideName, ObtainedSide> {
  /** Puts one side's tests on the other side's backend. Null means that both have the same tests. */
  combine?: (tests: SideName) => Promise<Binaries | { problem: string } | null>;
}

/** Gets both sides' binaries: released, kept, fetched or built. A fault of the machine is thrown. */
export async function obtainBinaries(
  sources: BundleSources,
  job: BundleRequest,
): Promise<JobBinaries> {
  const { site, sharing, transport } = sources;
  const { spec } = job;
  const { archive } = needsOf(spec);
  if (archive) return releasedSides(sources, job, archive);

  const request = buildRequestOf(job);
  const shared = job.exchange && sharedRequestOf(sources, job);
  const compiles = sharing?.role !== 'tests';
  if (!shared && !compiles) {
    throw new LabError('This agent compiles nothing, and the lab has offered it no build.');
  }
  const { base, head } = await (shared ? obtainSharedSides(shared) : buildSides(site, request));
  const sides = { base: builtSide(base, spec), head: builtSide(head, spec) };
  if (!base.bundle || !head.bundle) return sides;

  const bundles = { base: base.bundle, head: head.bundle };
  const combining: CombineRequest = {
    ...request,
    site,
    bundles,
    program: executableName(spec.build.target, transport.os),
    sameHeaders: checksCases(spec) && Boolean(spec.policy.testChange?.sameHeaders),
    async plan() {
      if (!compiles) return null;
      return shared ? planSharedBuild(shared) : planBuild(site, request);
    },
  };
  return {
    ...sides,
    async combine(tests) {
      const combined = await combineSides(combining, tests);
      if (!combined || 'problem' in combined) return combined;
      return { ...binariesOf(bundles[backendSideOf(tests)], spec), folder: combined.bin };
    },
  };
}

/** Builds the sides that the lab has ordered from this agent, and sends them to it. */
export function buildForLab(sources: BundleSources, job: BundleRequest): Promise<void> {
  return buildOrderedSides(sharedRequestOf(sources, job));
}

/** Both sides run the same archive, and differ only in their variables. */
async function releasedSides(
  { modelsFolder, owner, transport }: BundleSources,
  { progress, signal }: BundleRequest,
  archive: Model,
): Promise<JobBinaries> {
  progress({ activity: 'fetching the archive' });
  const cache = { kept: modelsFolder, ownBuildsOnly: !owner.downloads.bundles, signal };
  const release = await openRelease(archive, { ...cache, os: transport.os });
  const side = 'problem' in release ? { archiveProblem: release.problem } : { binaries: release };
  return { base: side, head: side };
}

function builtSide(build: BuildResult, spec: JobSpec): ObtainedSide {
  return build.bundle ? { build, binaries: binariesOf(build.bundle, spec) } : { build };
}

function binariesOf(bundle: Bundle, { build: { target, modelBench, tools } }: JobSpec): Binaries {
  const readShaders = (): Promise<BuiltShader[]> => shadersOf(bundle);
  return { folder: bundle.bin, bin: [], target, modelBench, tools, readShaders };
}

function buildRequestOf({ spec, exchange, ...request }: BundleRequest): BuildRequest {
  const trees = { base: spec.base.tree, head: spec.head.tree };
  return { ...request, recipe: exchange?.supply.recipe ?? spec.build, trees };
}

function sharedRequestOf({ site, sharing }: BundleSources, job: BundleRequest): SharedBuildRequest {
  const { exchange, signal } = job;
  if (!sharing || !exchange) throw new LabError("This machine's owner has turned bundles off.");
  // The task's signal also stops a transfer when the owner takes the host back.
  const lab = exchange.connect(signal);
  return {
    ...buildRequestOf(job),
    site,
    toolchains: sharing.toolchains,
    supply: exchange.supply,
    lab,
  };
}
