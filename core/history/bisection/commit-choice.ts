import { sum } from 'simple-statistics';
import { isModelCase, opOf } from '../../cases/case.ts';
import type { CommitGraph } from './commit-graph.ts';

export interface CandidateCommit {
  id: string;
  weight: number;
  /** It does not build, or its trial showed nothing. */
  skipped: boolean;
}

/** Between two commits that don't build, the others probably don't either. */
const ENCLOSED_DISCOUNT = 8;
/** Once this many commits are skipped, those between them are no longer tried. */
const MAX_SKIPPED = 8;

/**
 * The commit that splits the candidates' weight in half, or null if none is worth a build. The
 * candidates follow the last good commit and end with the first bad one.
 */
export function chooseCommit(candidates: CandidateCommit[]): string | null {
  const stretches = stretchesOf(candidates);
  // A single skipped commit is ignored. Several may enclose a long broken stretch.
  if (stretches.length <= 2) return middleOf(candidates);
  const triesEnclosed = stretches.length <= MAX_SKIPPED;
  let best: { stretch: CandidateCommit[]; weight: number } | null = null;
  for (const [place, stretch] of stretches.entries()) {
    const isEnclosed = place > 0 && place < stretches.length - 1;
    if (stretch.length < 2 || (isEnclosed && !triesEnclosed)) continue;
    const weight = weightOf(stretch) / (isEnclosed ? ENCLOSED_DISCOUNT : 1);
    if (!best || weight > best.weight) best = { stretch, weight };
  }
  return best && middleOf(best.stretch);
}

/** Splits the candidates after each skipped commit. */
function stretchesOf(candidates: CandidateCommit[]): CandidateCommit[][] {
  const stretches: CandidateCommit[][] = [[]];
  for (const candidate of candidates) {
    stretches.at(-1)?.push(candidate);
    if (candidate.skipped && candidate !== candidates.at(-1)) stretches.push([]);
  }
  return stretches;
}

function weightOf(stretch: CandidateCommit[]): number {
  return sum(stretch.map(({ weight }) => weight));
}

function middleOf(stretch: CandidateCommit[]): string | null {
  const half = weightOf(stretch) / 2;
  let best: { id: string; distance: number } | null = null;
  let behind = 0;
  for (const { id, weight, skipped } of stretch.slice(0, -1)) {
    behind += weight;
    const distance = Math.abs(behind - half);
    if (!skipped && (!best || distance < best.distance)) best = { id, distance };
  }
  return best?.id ?? null;
}

const SHADER = /\/vulkan-shaders\/([^/]+)\.comp$/;
const BACKEND = /(^|\/)ggml-vulkan/;
const OTHER_BACKEND = /(^|\/)src\/ggml-(?!cpu\/)[^/]+\//;
const COMPILED = /^(ggml\/)?(src|include|tests|cmake|common|tools)\/|CMakeLists\.txt$/;

/** No weight is zero, so an unlikely culprit is still found, with a few more trials. */
const WEIGHTS = { ownShader: 128, backend: 16, compiled: 4, unrelated: 1 };

/** The relative chance that a commit which changed these files broke the case. */
export function relevanceOf(files: string[], name: string): number {
  const op = isModelCase(name) ? '' : opOf(name);
  return files.reduce((most, file) => Math.max(most, weightOfFile(file, op)), WEIGHTS.unrelated);
}

function weightOfFile(file: string, op: string): number {
  const stem = SHADER.exec(file)?.[1];
  // A build or a model may depend on any shader.
  if (stem && /^[A-Z\d_]+$/.test(op)) {
    // As `mul_mm` is for MUL_MAT. Only a trial tells whether another shader serves the op too.
    const isNamedAlike = op.includes(stem.toUpperCase().replace(/[_\d].*/, ''));
    return isNamedAlike ? WEIGHTS.ownShader : WEIGHTS.unrelated;
  }
  if (BACKEND.test(file)) return WEIGHTS.backend;
  return COMPILED.test(file) && !OTHER_BACKEND.test(file) ? WEIGHTS.compiled : WEIGHTS.unrelated;
}

/** A commit's subject only suggests which commit to try. The trial decides. */
const REVERT = /\brevert/i;
const FIX = /\bfix/i;

/** Each costs a build. */
const MAX_FIX_CANDIDATES = 2;

/** The commits between a culprit and the bad commit that may have fixed or reverted it. */
export function fixCandidatesOf(graph: CommitGraph, line: string[], culprit: string): string[] {
  const touched = new Set(graph.get(culprit).files);
  const later = line
    .slice(line.indexOf(culprit) + 1, -1)
    .map((id) => graph.get(id))
    .filter(({ files }) => files.some((file) => touched.has(file)));
  const claims = [REVERT, FIX].flatMap((word) => later.filter(({ subject }) => word.test(subject)));
  return [...new Set(claims.map(({ id }) => id))].slice(0, MAX_FIX_CANDIDATES);
}
