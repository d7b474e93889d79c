import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { SideName } from '../core/protocol/job.ts';
import { checksCases } from '../core/suites/registry.ts';
import { type BuildPlan, type BuildRequest, planBuild } from './bundles/build/builder.ts';
import type { Bundle } from './bundles/bundle.ts';
import {
  buildCombined,
  canSwapPrograms,
  haveSameProgram,
  swapProgram,
} from './bundles/combine-sides.ts';
import { orderOf } from './bundles/obtain.ts';
import { keep } from './cache/lru-folders.ts';
import type { AgentContext, JobAssignment } from './job.ts';
import { executableName } from './toolchains/tool-versions.ts';

/** Two for the latest job. Those that running tasks hold stay as well. */
const KEPT_FOLDERS = 2;

type Keeping = Pick<BuildRequest, 'hold' | 'isolations'>;

/** The folder of a combined program, or why there is none. Null: both have the same tests. */
type Combined = { bin: string } | { problem: string } | null;

/** Puts one side's tests on the other side's backend, with no build where that is sound. */
export async function combineSides(
  context: AgentContext,
  assignment: JobAssignment,
  { bundles, ...keeping }: Keeping & { bundles: Record<SideName, Bundle> },
  tests: SideName,
): Promise<Combined> {
  const { spec, log } = assignment;
  const backend = tests === 'base' ? 'head' : 'base';
  const program = executableName(spec.build.target, context.transport.os);
  const both = Object.values(bundles);
  log(`vklab: combining ${tests}'s tests with ${backend}'s backend`);
  const sameHeaders = checksCases(spec) && spec.policy.testChange?.sameHeaders;
  if (sameHeaders && (await canSwapPrograms(both, program))) {
    if (await haveSameProgram(both, program)) return null;
    const bin = await newFolder(context, keeping);
    await swapProgram({ tests: bundles[tests], backend: bundles[backend] }, program, bin);
    return { bin };
  }
  const plan = await planFor(context, assignment, keeping);
  if (!plan) return { problem: 'that needs a build, which this agent cannot make' };
  const built = await buildCombined(plan, tests);
  if (!built) return { problem: 'the change to the tests lies outside their folder' };
  return built.bundle ? { bin: built.bundle.bin } : { problem: 'the two do not compile together' };
}

/** What holds untrusted code stays in its enclosure, and goes with that. */
async function newFolder({ site }: AgentContext, { hold, isolations }: Keeping): Promise<string> {
  if (isolations?.head) return join(isolations.head.bundles, randomUUID());
  const folder = join(site.folder, 'combined', randomUUID());
  hold?.(folder);
  await keep(folder, KEPT_FOLDERS);
  return folder;
}

/** With the same tools and recipe as the sides had. */
async function planFor(
  { site, sharing }: AgentContext,
  assignment: JobAssignment,
  keeping: Keeping,
): Promise<BuildPlan | null> {
  const order = orderOf(assignment, keeping);
  const supply = assignment.exchange?.supply;
  if (sharing?.role === 'tests') return null;
  if (!supply) return planBuild(site, order);
  const toolchain = await sharing?.offers.find(supply.toolchain);
  return toolchain ? planBuild({ ...site, toolchain }, { ...order, recipe: supply.recipe }) : null;
}
