import { product } from 'simple-statistics';
import { opOf, parseCase } from '../../cases/case.ts';
import type { FailureKind } from '../../diagnosis/finding.ts';
import type { CaseFailure } from '../../engine/evidence.ts';
import type { GraphOutcome } from '../../graphs/run-graphs.ts';
import { groupBy } from '../../group-by.ts';

type Failed = Extract<GraphOutcome, { status: 'failed' }>;

const FINDINGS: Record<Failed['kind'], { kind: FailureKind; summary: string; advice: string }> = {
  wrong: {
    kind: 'wrong-result',
    summary: "The GPU's result differs from the CPU's.",
    advice: 'Look for what the shader or its dispatch assumes of sizes, strides and values.',
  },
  'out-of-bounds': {
    kind: 'memory-corruption',
    summary: 'The GPU went outside of a tensor.',
    advice: 'Look for a missing bounds check, and at the number of workgroups.',
  },
  unstable: {
    kind: 'wrong-result',
    summary: 'The same inputs gave different results.',
    advice: 'Look for a missing barrier, or for a read of memory that was never written.',
  },
  invalid: {
    kind: 'validation',
    summary: 'The result is right, but the validation layer finds fault with a shader.',
    advice: 'Look for a missing bounds check or barrier where its message points.',
  },
  abort: {
    kind: 'assertion',
    summary: 'The backend aborts on a graph that it says it supports.',
    advice: 'Handle the graph, or decline it in `supports_op`.',
  },
};

/** Null unless the graph went wrong. */
export function failureOfGraph(outcome: GraphOutcome | undefined): CaseFailure | null {
  if (outcome && 'failure' in outcome) return outcome.failure;
  if (outcome?.status !== 'failed') return null;
  const { advice, ...finding } = FINDINGS[outcome.kind];
  return {
    outcome: outcome.kind === 'abort' ? 'crashed' : 'failed',
    finding: { ...finding, lines: [outcome.message], advice: [advice] },
  };
}

/** A graph that went wrong on head. */
export interface GraphFailure {
  name: string;
  /** Failures of one bug are likely to share it. */
  signature: string;
  outcome: GraphOutcome;
}

export function failuresAmong(outcomes: Map<string, GraphOutcome>): GraphFailure[] {
  return [...outcomes].flatMap(([name, outcome]) => {
    const signature = signatureOf(name, outcome);
    return signature ? [{ name, signature, outcome }] : [];
  });
}

/** Null unless the graph went wrong. */
export function signatureOf(name: string, outcome: GraphOutcome | undefined): string | null {
  const failure = failureOfGraph(outcome);
  if (!failure) return null;
  // Many ops pass through one assertion. Otherwise, one bad index is wrong, stray or unstable by turns.
  if (outcome?.status === 'failed') return outcome.kind === 'abort' ? outcome.message : opOf(name);
  return `${opOf(name)} ${failure.finding.kind}`;
}

const SIZE = /^(ne\w*|[mnk])$/;

/** Nearly every graph sets these, so they don't tell one bug from another. */
const INCIDENTAL = /^(seed|values|poison|unclamped)$/;

const isSize = ([key, text]: [string, string]): boolean => SIZE.test(key) && /^[\d[]/.test(text);

/** The parameters that are not at their simplest, but for sizes. */
function featuresOf(name: string): string[] {
  const features = [...parseCase(name).params].filter((it) => !isSize(it));
  return features.map(([key]) => key).filter((key) => !INCIDENTAL.test(key));
}

function volumeOf(name: string): number {
  const sizes = [...parseCase(name).params].filter(isSize);
  return product([1, ...sizes.flatMap(([, text]) => text.match(/\d+/g)?.map(Number) ?? [])]);
}

function isAbort({ outcome }: GraphFailure): boolean {
  return outcome.status === 'failed' && outcome.kind === 'abort';
}

/** Whether a failure has all that the smallest form of a known bug takes, and so may be that bug. */
export function isExplainedBy(known: GraphFailure, { name, signature }: GraphFailure): boolean {
  if (signature !== known.signature) return false;
  if (isAbort(known)) return true;
  const features = featuresOf(name);
  const hasAll = featuresOf(known.name).every((key) => features.includes(key));
  return hasAll && volumeOf(name) >= volumeOf(known.name);
}

/** Of two failures that have been shrunk. One bug can have smallest forms of several shapes. */
export function isSameBug(a: GraphFailure, b: GraphFailure): boolean {
  if (a.signature !== b.signature) return false;
  return isAbort(a) || featuresOf(a.name).join() === featuresOf(b.name).join();
}

/** A name holds only the parameters that are not at their simplest, so a short one is simple. */
export function simplestOfEach(failures: GraphFailure[], most: number): GraphFailure[] {
  const simplestFirst = failures.toSorted((a, b) => a.name.length - b.name.length);
  const groups = groupBy(simplestFirst, ({ signature }) => signature);
  return [...groups.values()].flatMap((group) => group.slice(0, most));
}
