import { basename, resolve } from 'node:path';
import type { Side } from '../../core/protocol/job.ts';
import type { RunLabels } from '../../core/protocol/run.ts';
import type { RunTrust } from '../../core/protocol/trust.ts';
import { CheckoutGit } from './git.ts';
import { applyPatch } from './patch.ts';
import { type LocalRepository, openRepository } from './repository.ts';
import {
  aboutHead,
  defaultBranch,
  fetchPullRequest,
  mergeBase,
  type Revision,
  resolveRef,
} from './revisions.ts';
import { createScratch, type ScratchRepository } from './scratch-repository.ts';
import { holdsForeignCommit, isForeignPatch, isForeignUrl } from './trust.ts';
import { snapshotWorkingTree } from './working-tree.ts';

/** What the user asked to have judged. At most one of `head`, `pr` and `patch` is given. */
export interface SourceOptions {
  repo?: string;
  base?: string;
  head?: string;
  pr?: number;
  patch?: string;
  /** The user vouches for both sides, wherever they came from. */
  trusted?: true;
}

export interface SourceContext {
  /** Relative paths start here. */
  cwd: string;
  dataFolder: string;
  signal: AbortSignal;
}

type SourceSide = Omit<Side, 'env'>;
type Sides = Record<'base' | 'head', SourceSide>;

/** Two trees, which can be read until the scratch folder is removed. */
export interface ResolvedSource extends Sides {
  repository: string;
  about: RunLabels;
  trust: RunTrust;
  scratch: ScratchRepository;
}

const MAX_LABEL_LENGTH = 256;

/** Works out the two sides, and leaves the user's checkout as it was, `.git` included. */
export async function resolveSource(
  options: SourceOptions,
  context: SourceContext,
): Promise<ResolvedSource> {
  const git = new CheckoutGit(context.cwd, context.signal);
  const repository = await openRepository(git, options.repo, context.dataFolder);
  const scratch = await createScratch(repository.git);
  try {
    const readable = { ...repository, git: scratch.git };
    const sides = await resolveSides(readable, scratch, options, context);
    const trust = await trustOf(readable, sides, options, context);
    const { head = 'HEAD', pr: pull = null, patch } = options;
    const ref = pull === null && patch === undefined ? head : null;
    const about = await aboutHead(scratch.git, { commit: sides.head.commit, ref, pull });
    return { repository: repository.name, ...sides, about, trust, scratch };
  } catch (error) {
    await scratch.remove();
    throw error;
  }
}

/** What comes from other people is untrusted. A base that the user did not choose is the project's. */
async function trustOf(
  repository: LocalRepository,
  { base, head }: Sides,
  options: SourceOptions,
  { cwd }: SourceContext,
): Promise<RunTrust> {
  if (options.trusted) return { trust: 'trusted', baseTrust: 'trusted' };
  const { pr, patch } = options;
  const isChosen = options.base !== undefined || patch !== undefined;
  const isBaseForeign =
    isForeignUrl(repository.location) ||
    (isChosen && base.commit && (await holdsForeignCommit(repository, base.commit)));
  if (isBaseForeign) return { trust: 'untrusted', baseTrust: 'untrusted' };
  const isForeign =
    patch === undefined
      ? pr !== undefined || (await holdsForeignCommit(repository, head.commit ?? 'HEAD'))
      : await isForeignPatch(repository.git, resolve(cwd, patch));
  return { trust: isForeign ? 'untrusted' : 'trusted', baseTrust: 'trusted' };
}

async function resolveSides(
  repository: LocalRepository,
  scratch: ScratchRepository,
  options: SourceOptions,
  { cwd, dataFolder }: SourceContext,
): Promise<Sides> {
  if (options.patch !== undefined) {
    const base = await sideOf(repository, await resolveRef(repository, options.base ?? 'HEAD'));
    const tree = await applyPatch(scratch, base, resolve(cwd, options.patch));
    return { base, head: { tree, commit: null, label: basename(options.patch) } };
  }

  const revisions = await resolveRevisions(repository, options);
  const base = await sideOf(repository, revisions.base);
  const head = await sideOf(repository, revisions.head);
  const named = options.head !== undefined || options.pr !== undefined;
  if (named || !repository.hasWorkingTree) return { base, head };

  const tree = await snapshotWorkingTree(scratch, dataFolder);
  const commit = tree === head.tree ? head.commit : null;
  return { base, head: { tree, commit, label: 'working tree' } };
}

async function resolveRevisions(
  repository: LocalRepository,
  options: SourceOptions,
): Promise<Record<'base' | 'head', Revision>> {
  const base = options.base === undefined ? null : await resolveRef(repository, options.base);
  if (options.pr !== undefined) {
    const { head, branch } = await fetchPullRequest(repository, options.pr);
    return { head, base: base ?? (await mergeBase(repository, head, branch)) };
  }
  const head = await resolveRef(repository, options.head ?? 'HEAD');
  return {
    head,
    base: base ?? (await mergeBase(repository, head, await defaultBranch(repository))),
  };
}

async function sideOf({ git }: LocalRepository, { commit, label }: Revision): Promise<SourceSide> {
  const tree = await git.text(['rev-parse', `${commit}^{tree}`]);
  return { tree, commit, label: label.slice(0, MAX_LABEL_LENGTH) };
}
