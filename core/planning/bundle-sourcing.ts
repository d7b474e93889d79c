import { baselineOf, libcServes, NATIVE, recipeForHost } from '../devices/cpu-baseline.ts';
import type { Host } from '../devices/device.ts';
import { platformOf } from '../devices/platform.ts';
import { servesRepository } from '../owner/repositories.ts';
import { BUILD_RULES_VERSION, SHARED_BUNDLES, type ToolchainOffer } from '../protocol/build.ts';
import { type BuildRecipe, SIDES, type SideName } from '../protocol/job.ts';
import type { Trust, UntrustedWork } from '../protocol/trust.ts';

/** The builds that a task needs. */
export interface BuildNeed {
  repository: string;
  recipe: BuildRecipe;
  /** Head is trusted only if base is. */
  sides: Record<SideName, { tree: string; trust: Trust }>;
  /** When its run was made. */
  since: Date;
  /** The agents on which an attempt has failed. */
  failedOn: string[];
}

/** An agent, as far as building is concerned. */
export interface BuildAgent {
  id: string;
  name: string;
  host: Host;
  abilities: string[];
  compiles: boolean;
  toolchains: ToolchainOffer[];
  untrustedWork: UntrustedWork;
  /** The repositories that its owner accepts tasks from. */
  repositories: string[];
}

/** A build that an approved builder has made, or is making. */
export interface KnownBuild {
  id: string;
  repository: string;
  tree: string;
  /** From `recipeKey`. It settles the CPU baseline too. */
  recipe: string;
  toolchain: ToolchainOffer;
  trust: Trust;
  builder: string;
  state: 'building' | 'stored' | 'failed';
  endedAt: Date | null;
}

/** The builders and builds that the lab has. */
export interface BuildInventory {
  /** The approved builders that are connected, or have not been away for long. */
  builders: BuildAgent[];
  builds: KnownBuild[];
}

/** One toolchain's builds for a task. A side that has no build yet is absent. */
export interface ToolchainBuilds {
  toolchain: ToolchainOffer;
  recipe: BuildRecipe;
  cpu: string;
  builds: Partial<Record<SideName, KnownBuild>>;
  /** Who could build what is absent. */
  builders: BuildAgent[];
}

/** How an agent would get a task's bundles. */
export type BundleSourcing =
  | { kind: 'own' }
  | { kind: 'ready' | 'wanted'; chosen: ToolchainBuilds }
  | { kind: 'in-flight' | 'impossible'; reason: string };

export function recipeKey(recipe: BuildRecipe): string {
  return JSON.stringify([BUILD_RULES_VERSION, recipe], Object.keys(recipe).sort());
}

/** Why nothing that this agent builds can be shared, or null when it can. */
export function unfitAsBuilder({
  abilities,
  toolchains,
  untrustedWork,
}: BuildAgent): string | null {
  if (!abilities.includes(SHARED_BUNDLES)) return 'its owner has turned bundles off';
  if (toolchains.length === 0) return 'it has no compiler, or was told not to build';
  return untrustedWork === 'unsandboxed'
    ? 'it runs untrusted code with no sandbox, where that code could alter its builds'
    : null;
}

export function sourcingOf(
  need: BuildNeed,
  agent: BuildAgent,
  inventory: BuildInventory,
): BundleSourcing {
  if (!agent.abilities.includes(SHARED_BUNDLES)) return { kind: 'own' };
  const recipe = recipeForHost(need.recipe, agent.host);
  const cpu = baselineOf(recipe.cmakeArgs, agent.host.arch);
  const [chosen] = cpu === NATIVE ? [] : toolchainOptionsFor({ ...need, recipe }, agent, inventory);
  if (!chosen) {
    if (agent.compiles) return { kind: 'own' };
    return { kind: 'impossible', reason: whyImpossible(need, agent, cpu, inventory) };
  }
  for (const side of SIDES) {
    const build = chosen.builds[side];
    if (build?.state !== 'building') continue;
    return { kind: 'in-flight', reason: `${build.builder} is building ${side}` };
  }
  const kind = isWhole(chosen) ? 'ready' : 'wanted';
  return { kind, chosen: { ...chosen, recipe, cpu } };
}

type Option = Omit<ToolchainBuilds, 'recipe' | 'cpu'>;

const isWhole = ({ builds }: Option): boolean => SIDES.every((side) => builds[side]);

/** Both sides come from one toolchain. The one that has least left to build comes first. */
function toolchainOptionsFor(
  need: BuildNeed,
  agent: BuildAgent,
  inventory: BuildInventory,
): Option[] {
  const builders = buildersFor(need, agent, inventory);
  const recipe = recipeKey(need.recipe);
  const builds = inventory.builds.filter(
    (build) => build.repository === need.repository && build.recipe === recipe,
  );
  const offered = [
    ...builders.flatMap(({ toolchains }) => toolchains),
    ...builds.map(({ toolchain }) => toolchain),
  ].filter((toolchain) => runsOn(toolchain, agent.host));
  const options = [...new Map(offered.map((it) => [it.id, it])).values()].map((toolchain) => {
    const its = builds.filter((build) => build.toolchain.id === toolchain.id);
    return {
      toolchain,
      builds: { base: buildOf('base', need, its), head: buildOf('head', need, its) },
      builders: builders.filter(({ toolchains }) =>
        toolchains.some(({ id }) => id === toolchain.id),
      ),
    };
  });
  const count = (option: Option): number => SIDES.filter((side) => option.builds[side]).length;
  const isOwn = (option: Option): number =>
    Number(option.builders.some(({ id }) => id === agent.id));
  return options
    .filter((option) => isWhole(option) || option.builders.length > 0)
    .sort((a, b) => count(b) - count(a) || isOwn(b) - isOwn(a));
}

function runsOn({ platform, libc }: ToolchainOffer, host: Host): boolean {
  return platform === platformOf(host) && libcServes(libc, host.libc);
}

/** A builder that has failed this task is asked again only when no other is left. */
function buildersFor(need: BuildNeed, agent: BuildAgent, inventory: BuildInventory): BuildAgent[] {
  const able = inventory.builders
    .filter(({ toolchains }) => toolchains.some((toolchain) => runsOn(toolchain, agent.host)))
    .filter(({ repositories }) => servesRepository(repositories, need.repository))
    .filter(
      ({ untrustedWork }) => need.sides.head.trust === 'trusted' || untrustedWork === 'sandboxed',
    );
  const untried = able.filter(({ id }) => !need.failedOn.includes(id));
  return untried.length > 0 || agent.compiles ? untried : able;
}

function buildOf(side: SideName, need: BuildNeed, builds: KnownBuild[]): KnownBuild | undefined {
  const { tree, trust } = need.sides[side];
  return (
    builds
      .filter((build) => build.tree === tree)
      .filter((build) => build.trust === 'trusted' || trust === 'untrusted')
      // A later run builds again, so a failure that was the builder's does not outlive its cause.
      .find(({ state, endedAt }) => state !== 'failed' || Number(endedAt) >= Number(need.since))
  );
}

function whyImpossible(
  need: BuildNeed,
  { name, host }: BuildAgent,
  cpu: string,
  inventory: BuildInventory,
): string {
  const platform = platformOf(host);
  const offered = inventory.builders
    .flatMap(({ toolchains }) => toolchains)
    .filter((toolchain) => toolchain.platform === platform);
  const unable = `agent ${name} does not build, and`;
  if (cpu === NATIVE) return `${unable} a build with GGML_NATIVE=ON can't be shared`;
  if (offered.length === 0) return `${unable} no approved builder for ${platform} is connected`;
  if (!offered.some((toolchain) => runsOn(toolchain, host))) {
    return `${unable} its C library (${host.libc}) can't run what is built for ${offered[0]?.libc}`;
  }
  return `${unable} no builder for ${platform} takes this run's ${need.sides.head.trust} code`;
}
