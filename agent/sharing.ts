import { LabError } from '../core/errors.ts';
import type { SideName } from '../core/protocol/job.ts';
import type { Built } from './bundles/build-tree.ts';
import { type BuildOrder, buildSides } from './bundles/builder.ts';
import { withHolds } from './bundles/kept-folders.ts';
import type { NativeParts } from './bundles/native-parts.ts';
import type { Offers } from './bundles/offers.ts';
import { buildOrdered, type SuppliedOrder, supplySides } from './bundles/supplied.ts';
import type { Assignment, Bench } from './job.ts';
import { withEnclosure } from './sandbox/enclosure.ts';
import { localTransport } from './transports/local.ts';

/** An agent's part in the builds that a lab shares. */
export interface Sharing {
  role: 'builds' | 'tests' | 'both';
  offers: Offers;
  /** The probe and the layer for each platform that it builds for. */
  nativeParts: Map<string, NativeParts>;
}

type Keeping = Pick<BuildOrder, 'hold' | 'enclosures'>;

/** Gets a job's bundles as the lab has arranged, or else by building them for this agent alone. */
export function obtainSides(
  bench: Bench,
  assignment: Assignment,
  keeping: Keeping,
): Promise<Record<SideName, Built>> {
  if (assignment.exchange) return supplySides(suppliedOrderOf(bench, assignment, keeping));
  if (bench.sharing?.role === 'tests') {
    throw new LabError('This agent compiles nothing, and the lab has offered it no build.');
  }
  return buildSides(bench.site, orderOf(assignment, keeping));
}

/** Does a lease that is only for building what another agent is to run. */
export function buildForOthers(bench: Bench, assignment: Assignment): Promise<void> {
  const { site, containment } = bench;
  const { trust, baseTrust } = assignment;
  const build = (enclosures: Keeping['enclosures']): Promise<void> =>
    withHolds((hold) => buildOrdered(suppliedOrderOf(bench, assignment, { hold, enclosures })));
  if (trust === 'trusted' && baseTrust === 'trusted') return build(undefined);
  if (containment?.work !== 'sandboxed') {
    throw new LabError('This machine has no sandbox in which to build untrusted code for others.');
  }
  const grounds = { machine: localTransport(site.env), containment, folder: site.folder };
  return withEnclosure(grounds, (enclosure) =>
    build({ head: enclosure, ...(baseTrust === 'untrusted' && { base: enclosure }) }),
  );
}

export function orderOf(assignment: Assignment, keeping: Keeping): BuildOrder {
  const { repository, spec, fetchSource, log, progress, signal } = assignment;
  const trees = { base: spec.base.tree, head: spec.head.tree };
  return { repository, recipe: spec.build, trees, ...keeping, fetchSource, log, progress, signal };
}

function suppliedOrderOf(
  { site, sharing }: Bench,
  assignment: Assignment,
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
