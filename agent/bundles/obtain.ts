import { LabError } from '../../core/errors.ts';
import type { SideName } from '../../core/protocol/job.ts';
import { withHolds } from '../cache/lru-folders.ts';
import type { AgentContext, JobAssignment } from '../job.ts';
import { withIsolation } from '../sandbox/task-isolation.ts';
import type { ToolchainCatalog } from '../toolchains/catalog.ts';
import { localTransport } from '../transports/local.ts';
import type { BuildResult } from './build/build-tree.ts';
import { type BuildRequest, buildSides } from './build/builder.ts';
import type { NativeParts } from './sharing/probe-and-layer.ts';
import { buildOrdered, type SuppliedOrder, supplySides } from './sharing/shared-builds.ts';

/** An agent's part in the builds that a lab shares. */
export interface BundleSharing {
  role: 'builds' | 'tests' | 'both';
  offers: ToolchainCatalog;
  /** The probe and the layer for each platform that it builds for. */
  nativeParts: Map<string, NativeParts>;
}

type Keeping = Pick<BuildRequest, 'hold' | 'isolations'>;

/** Gets a job's bundles as the lab has arranged, or else by building them for this agent alone. */
export function obtainSides(
  context: AgentContext,
  assignment: JobAssignment,
  keeping: Keeping,
): Promise<Record<SideName, BuildResult>> {
  if (assignment.exchange) return supplySides(suppliedOrderOf(context, assignment, keeping));
  if (context.sharing?.role === 'tests') {
    throw new LabError('This agent compiles nothing, and the lab has offered it no build.');
  }
  return buildSides(context.site, orderOf(assignment, keeping));
}

/** Does a lease that is only for building what another agent is to run. */
export function buildForOthers(context: AgentContext, assignment: JobAssignment): Promise<void> {
  const { site, containment } = context;
  const { trust, baseTrust } = assignment;
  const build = (isolations: Keeping['isolations']): Promise<void> =>
    withHolds((hold) => buildOrdered(suppliedOrderOf(context, assignment, { hold, isolations })));
  if (trust === 'trusted' && baseTrust === 'trusted') return build(undefined);
  if (containment?.work !== 'sandboxed') {
    throw new LabError('This machine has no sandbox in which to build untrusted code for others.');
  }
  const grounds = { machine: localTransport(site.env), containment, folder: site.folder };
  return withIsolation(grounds, (isolation) =>
    build({ head: isolation, ...(baseTrust === 'untrusted' && { base: isolation }) }),
  );
}

export function orderOf(assignment: JobAssignment, keeping: Keeping): BuildRequest {
  const { repository, spec, fetchSource, log, progress, signal } = assignment;
  const trees = { base: spec.base.tree, head: spec.head.tree };
  return { repository, recipe: spec.build, trees, ...keeping, fetchSource, log, progress, signal };
}

function suppliedOrderOf(
  { site, sharing }: AgentContext,
  assignment: JobAssignment,
  keeping: Keeping,
): SuppliedOrder {
  const { exchange, signal } = assignment;
  if (!sharing || !exchange) throw new LabError("This machine's owner has turned bundles off.");
  return {
    ...orderOf(assignment, keeping),
    site,
    offers: sharing.offers,
    // An owner who takes the host back stops a transfer too.
    exchange: { supply: exchange.supply, lab: exchange.connect(signal) },
  };
}
