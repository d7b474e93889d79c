import { opOf, splitList } from '../../../cases/case.ts';
import { entryMatcher, isCaseName, selectionMatcher } from '../../../cases/selection.ts';
import { noCaseMatches } from '../../../engine/session.ts';
import type { Steps, SuiteHost } from '../../../engine/steps.ts';
import { InputError } from '../../../errors.ts';
import { checkCase, GRAPH_OPS } from '../../../graphs/cases.ts';
import { runGraphs, traceGraphs } from '../../../graphs/run-graphs.ts';
import type { SideName } from '../../../protocol/job.ts';
import { splitCase, withSetting } from '../device-settings.ts';
import type { FuzzRefusalEvidence } from '../evidence.ts';
import { failuresAmong, type GraphFailure } from '../failures.ts';
import { corpusOf, type FuzzPolicy } from '../policy.ts';
import { confirm } from './confirm.ts';
import { Explorer } from './explore.ts';
import { mainSetting } from './schedule.ts';
import { FuzzSession, type GraphRunner } from './session.ts';
import { Steering } from './steering.ts';
import { type ListedSide, listSide, surveyListedCases } from './survey.ts';
import { simplestOfEach, Triage } from './triage.ts';

/** Any device can run it. It shows that the harness works, and gives history a case on a clean night. */
const SIMPLEST_GRAPH = 'ADD(seed=0)';

const MAX_EXAMPLES = 12;

type ListedSides = Partial<Record<SideName, ListedSide>>;

export function* planFuzz(
  policy: FuzzPolicy,
  host: SuiteHost,
  runner: GraphRunner = { runGraphs, traceGraphs },
): Steps {
  const session = new FuzzSession(policy, host, runner);
  yield* session.untilEnded(fuzz(session));
}

function* fuzz(session: FuzzSession): Steps {
  const refusal = yield* runOrRefuse(session);
  if (refusal) yield* session.record({ type: 'fuzz-refusal', ...refusal });
  yield* session.record({ type: 'end', side: 'head', reason: 'finished', lines: [] });
}

type Refusal = Omit<FuzzRefusalEvidence, 'type'>;

function* runOrRefuse(session: FuzzSession): Steps<Refusal | null> {
  const { host, policy } = session;
  const named = namedCases(policy);
  if ('problem' in named) return { of: 'input', ...named };
  const problem = host.harness ? host.harness.problem : 'this machine has none';
  if (problem !== null) return { of: 'host', problem };

  const sides: ListedSides = {};
  for (const side of session.sides) sides[side] = yield* listSide(session, side);
  for (const side of session.sides) {
    yield* session.trace(side, [withSetting(SIMPLEST_GRAPH, mainSetting(session))]);
    if (session.problem !== null) return { of: side, problem: session.problem };
  }
  const refusal = named.length > 0 ? yield* runNamed(session, named) : null;
  const entries = splitList(policy.selection.ops ?? '').filter((entry) => !isCaseName(entry));
  const drawsGraphs = policy.cases === null && (named.length === 0 || entries.length > 0);
  session.spent = 0;
  if (drawsGraphs && !refusal) yield* drawGraphs(session, sides, entries);
  return refusal;
}

function namedCases({ cases, selection }: FuzzPolicy): string[] | { problem: string } {
  try {
    // A bisection for a broken build names no case, and must still see the device work.
    const given = cases?.length === 0 ? [SIMPLEST_GRAPH] : cases;
    const names = given ?? splitList(selection.ops ?? '').filter(isCaseName);
    for (const name of names) checkCase(splitCase(name).graph);
    return names;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { problem: error.message };
  }
}

function* runNamed(session: FuzzSession, names: string[]): Steps<Refusal | null> {
  session.activity = 'testing';
  const ids = yield* session.list(names);
  const outcomes = yield* session.trial('head', ids);
  const discarded = [...outcomes].flatMap(([name, outcome]) =>
    outcome.status === 'discarded' ? [`\`${name}\` can't be run: ${outcome.message}`] : [],
  );
  for (let round = 1; round < session.policy.repeats; round++) {
    for (const side of session.sides) yield* session.trial(side, ids);
  }
  yield* confirm(session, ids);
  return discarded[0] ? { of: 'input', problem: discarded[0] } : null;
}

function* drawGraphs(session: FuzzSession, sides: ListedSides, entries: string[]): Steps {
  const { policy, host } = session;
  const matchers = entries.map(entryMatcher);
  const isSkipped = skipMatcher(policy);
  const isSelected = (op: string): boolean =>
    matchers.length === 0 || matchers.some((matches) => matches(`${op}()`));
  const known = [...GRAPH_OPS.map((op) => `${op}()`), ...(sides.head?.names ?? [])];
  const unmatched = entries.filter((entry) => !known.some(entryMatcher(entry)));
  if (unmatched.length > 0) throw noCaseMatches(known, policy, unmatched);

  const survey = yield* surveyListedCases(session, sides, isSelected);
  const { coversAll } = session;
  const ops = GRAPH_OPS.filter(isSelected);
  const lacksGenerator = (op: string): boolean =>
    !ops.includes(op) && (coversAll || survey.affectedOps.has(op));
  const cases = new Map([...survey.supported].filter(([, name]) => lacksGenerator(opOf(name))));
  const nodes: string[] = [];

  const corpus = [...new Set([...corpusOf(policy).filter(isStillValid), SIMPLEST_GRAPH])];
  const chosen = corpus.filter((name) => isSelected(opOf(name)) && !isSkipped(name));
  const oldBugs = coversAll ? yield* replayCorpus(session, corpus, chosen) : null;
  const triage = new Triage(session, oldBugs);
  const steering = new Steering(survey, host.base !== undefined);
  const affectedOps = ops.filter((op) => survey.affectedOps.has(op));
  const sources = { ops, affectedOps, nodes, corpus: coversAll ? [] : chosen, isSkipped };
  const explorer = new Explorer(session, sources, steering, triage);
  yield* explorer.explore();

  if (triage.counted.length > 0) {
    const examples = simplestOfEach(triage.counted, 1)
      .slice(0, MAX_EXAMPLES)
      .map(({ name }) => name);
    yield* session.record({ type: 'fuzz-known', graphs: triage.counted.length, examples });
  }
  const traced = new Set(
    steering.pipelines.flatMap(({ shader }) => sides.head?.shaders?.namesOf(shader) ?? []),
  );
  const changed = sides.base?.shaders && sides.head?.shaders?.changedSince(sides.base.shaders);
  const withoutGraphs = nodes.length > 0 ? [] : [...new Set([...cases.values()].map(opOf))];
  yield* session.record({
    ...steering.reach(explorer.wantsAll),
    untracedShaders: entries.length > 0 ? [] : (changed?.filter((it) => !traced.has(it)) ?? []),
    opsWithoutGraphs: withoutGraphs,
  });
}

/** Runs the corpus as cases, so that history follows each bug. Returns those that still fail. */
function* replayCorpus(
  session: FuzzSession,
  corpus: string[],
  chosen: string[],
): Steps<GraphFailure[]> {
  session.activity = 'running the corpus';
  const outcomes = yield* session.run('head', chosen);
  // To decline a graph is a fair way to fix it, and no loss of support.
  const isGone = (name: string): boolean =>
    ['unsupported', 'discarded'].includes(outcomes.get(name)?.status ?? '');
  yield* session.list(corpus.filter((name) => !isGone(name)));
  const ids = yield* session.list(chosen.filter((name) => !isGone(name)));
  for (const side of ids.length > 0 ? session.sides : []) yield* session.trial(side, ids);
  yield* confirm(session, ids);
  return failuresAmong(outcomes);
}

/** A later vklab may have dropped a parameter. */
function isStillValid(name: string): boolean {
  try {
    return Boolean(checkCase(splitCase(name).graph));
  } catch {
    return false;
  }
}

/** A skip that names one of the test program's cases says that its whole op may harm the device. */
function skipMatcher({ skips, selection }: FuzzPolicy): (name: string) => boolean {
  const matchers = skips.map(({ ops, params }) => {
    if (ops === undefined) return selectionMatcher({ params });
    const entries = splitList(ops).map((entry) => (isCaseName(entry) ? opOf(entry) : entry));
    return selectionMatcher({ ops: entries.join() });
  });
  const hasParams = selectionMatcher({ params: selection.params });
  return (name) => !hasParams(name) || matchers.some((matches) => matches(name));
}
