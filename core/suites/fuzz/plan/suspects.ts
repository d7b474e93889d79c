import { parseCase } from '../../../cases/case.ts';
import type { Steps } from '../../../engine/steps.ts';
import {
  drawCase,
  GRAPH_OPS,
  retypedCases,
  SOFTWARE_LIMITS,
  simplerCases,
} from '../../../graphs/cases.ts';
import { type GraphOutcome, hashOfAbort } from '../../../graphs/run-graphs.ts';
import { fisherWorse } from '../../../statistics/fisher.ts';
import { splitCase, withSetting } from '../device-settings.ts';
import { failureOfGraph, type GraphFailure, signatureOf } from '../failures.ts';
import type { FuzzSession } from './session.ts';

// A suspect is a graph that head fails, and that base passes or declines. These rules clear those
// that a harmless change can bring about.

/** A suspect is run with this many other inputs, on both sides. */
const SIBLINGS = 16;
const SIBLING_ALPHA = 0.001;

/** Another order of summing can make an error this many times as large. */
const ROUNDING_FACTOR = 4;

/** The graphs of each op that are traced to find the assertions that base hits. */
const SEARCHED_FOR_ABORTS = 20;

/** Errors grow with a graph's size, so some graph is always just within its tolerance on base. */
export function isClearlyWorse(suspect: GraphFailure, onBase: GraphOutcome | undefined): boolean {
  if (onBase?.status === 'passed') return severityOf(suspect) >= ROUNDING_FACTOR * onBase.severity;
  return !isNarrow(suspect) && !mayBeInvalid(suspect);
}

function severityOf({ outcome }: GraphFailure): number {
  return outcome.status === 'failed' ? outcome.severity : Number.POSITIVE_INFINITY;
}

function isNarrow(suspect: GraphFailure): boolean {
  return severityOf(suspect) < ROUNDING_FACTOR;
}

/** A raw node has no constructor to refuse a view that the op does not take. */
function mayBeInvalid({ name }: GraphFailure): boolean {
  return [...parseCase(name).params.keys()].some((key) => /^view\d$/.test(key));
}

/**
 * A graph that the change newly supports passes through old code, and meets its bugs. Leaves out
 * those of which base fails a close relative, and those that hit an assertion that base hits too.
 */
export function* notInherited(
  session: FuzzSession,
  suspects: GraphFailure[],
  onBase: Map<string, GraphOutcome>,
): Steps<GraphFailure[]> {
  const declined = suspects.filter(({ name }) => onBase.get(name)?.status === 'unsupported');
  const oldAborts = declined.some(isAssertion) ? yield* abortsOfBase(session) : new Set();
  const families = declined
    .filter((suspect) => !isAssertion(suspect) || !oldAborts.has(hashOfAbort(suspect.signature)))
    .map((suspect) => ({ suspect, relatives: relativesOf(suspect.name) }));
  const outcomes = yield* session.run(
    'base',
    families.flatMap(({ relatives }) => relatives),
  );
  const own = families.filter(({ suspect, relatives }) =>
    relatives.every((name) => signatureOf(name, outcomes.get(name)) !== suspect.signature),
  );
  return suspects.filter(
    (it) => !declined.includes(it) || own.some(({ suspect }) => suspect === it),
  );
}

/** Any other abort has a message, such as "fatal error", that many places share. */
function isAssertion({ signature }: GraphFailure): boolean {
  return signature.includes('GGML_ASSERT');
}

function* abortsOfBase(session: FuzzSession): Steps<Set<string | null>> {
  const names = GRAPH_OPS.flatMap((op) =>
    Array.from({ length: SEARCHED_FOR_ABORTS }, (_, seed) => drawCase(op, seed, SOFTWARE_LIMITS)),
  );
  const traces = yield* session.trace('base', names);
  return new Set([...traces.values()].map(({ hash }) => hash));
}

function relativesOf(name: string): string[] {
  const { graph, setting } = splitCase(name);
  return [...simplerCases(graph), ...retypedCases(graph)].map((it) => withSetting(it, setting));
}

/**
 * Leaves out the suspects that base passed by luck. An old race, or an error close to its tolerance,
 * goes either way with the inputs, and a harmless change can tip one graph over.
 */
export function* worseThanBase(
  session: FuzzSession,
  suspects: GraphFailure[],
): Steps<GraphFailure[]> {
  const siblingsOf = ({ name, outcome }: GraphFailure): string[] =>
    Array.from({ length: outcome.status === 'hung' ? 0 : SIBLINGS }, () =>
      name.replace(/\bseed=\d+/, `seed=${session.nextSeed()}`),
    );
  const families = new Map(suspects.map((suspect) => [suspect, siblingsOf(suspect)]));
  const onBase = yield* session.run('base', [...families.values()].flat());
  const rateOf = (names: string[], outcomes: Map<string, GraphOutcome>) => ({
    failures: names.filter((name) => failureOfGraph(outcomes.get(name))).length,
    runs: names.length,
  });
  const doubtful = [...families].filter(
    ([suspect, names]) => rateOf(names, onBase).failures > 0 || isNarrow(suspect),
  );
  const onHead = yield* session.run(
    'head',
    doubtful.flatMap(([, names]) => names),
  );
  const lucky = doubtful.filter(
    ([, names]) => fisherWorse(rateOf(names, onHead), rateOf(names, onBase)) > SIBLING_ALPHA,
  );
  return suspects.filter((suspect) => !lucky.some(([each]) => each === suspect));
}
