import { opOf, splitList } from '../../../cases/case.ts';
import { entryMatcher, isCaseName, selectionMatcher } from '../../../cases/selection.ts';
import { noCaseMatches } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { GRAPH_OPS } from '../../../graphs/cases.ts';
import { listedNodes } from '../../../graphs/listed-nodes.ts';
import { groupBy } from '../../../group-by.ts';
import { seededSample } from '../../../statistics/sample.ts';
import { type GraphFailure, simplestOfEach } from '../failures.ts';
import type { FuzzPolicy } from '../policy.ts';
import { replayCorpus, usableCorpus } from './corpus.ts';
import { Explorer } from './explore.ts';
import type { FuzzSession } from './session.ts';
import { Steering } from './steering.ts';
import { type ListedSides, type ListedSurvey, surveyListedCases } from './survey.ts';
import { Triage } from './triage.ts';

const MAX_EXAMPLES = 12;

/** Enough of an op's listed cases to learn which of its sizes are free. */
const LISTED_PER_OP = 40;

/** `entries` are the op names and patterns of `-o`. */
export function* runRandomGraphs(
  session: FuzzSession,
  sides: ListedSides,
  entries: string[],
): Steps {
  const { policy, coversAll } = session;
  const known = [...GRAPH_OPS.map((op) => `${op}()`), ...(sides.head?.names ?? [])];
  const unmatched = entries.filter((entry) => !known.some(entryMatcher(entry)));
  if (unmatched.length > 0) throw noCaseMatches(known, policy, unmatched);
  const matches = selectionMatcher({ ops: entries.join() || undefined });
  const isSelected = (op: string): boolean => matches(`${op}()`);
  const isSkipped = skipMatcher(policy);

  const survey = yield* surveyListedCases(session, sides, isSelected);
  const ops = GRAPH_OPS.filter(isSelected);
  const nodes = yield* nodesOfOtherOps(session, survey);
  const corpus = usableCorpus(policy);
  const chosen = corpus.filter((name) => isSelected(opOf(name)) && !isSkipped(name));
  const triage = new Triage(
    session,
    coversAll ? yield* replayCorpus(session, corpus, chosen) : null,
  );
  const steering = new Steering(survey, session);
  const affectedOps = ops.filter((op) => survey.affectedOps.has(op));
  const sources = { ops, affectedOps, nodes, corpus: coversAll ? [] : chosen, isSkipped };
  const explorer = new Explorer(session, sources, steering, triage);
  yield* explorer.explore();

  yield* recordCounted(session, 'fuzz-known', triage.counted);
  yield* recordCounted(session, 'fuzz-unblamed', triage.unblamed);
  const untracedShaders = entries.length > 0 ? [] : untracedShadersOf(sides, steering);
  yield* session.record({ ...steering.reach(explorer.wantsAll), untracedShaders });
}

function* recordCounted(
  session: FuzzSession,
  type: 'fuzz-known' | 'fuzz-unblamed',
  failures: GraphFailure[],
): Steps {
  if (failures.length === 0) return;
  const examples = simplestOfEach(failures, 1)
    .slice(0, MAX_EXAMPLES)
    .map(({ name }) => name);
  yield* session.record({ type, graphs: failures.length, examples });
}

/** An op that has no generator, such as a new one, is fuzzed by varying its listed cases. */
function* nodesOfOtherOps(session: FuzzSession, survey: ListedSurvey): Steps<string[]> {
  const cases = [...groupBy(survey.supported, ([, name]) => opOf(name))]
    .filter(([op]) => !GRAPH_OPS.includes(op) && (session.coversAll || survey.affectedOps.has(op)))
    .flatMap(([, all]) =>
      seededSample(all, Math.min(all.length, LISTED_PER_OP), session.nextSeed()),
    );
  const { workers: _, ...target } = session.targetOf('head');
  return yield* listedNodes({ ...target, cases: new Map(cases) });
}

function untracedShadersOf({ base, head }: ListedSides, { pipelines }: Steering): string[] {
  const traced = new Set(pipelines.flatMap(({ shader }) => head?.shaders?.namesOf(shader) ?? []));
  const changed = base?.shaders && head?.shaders?.changedSince(base.shaders);
  return changed?.filter((name) => !traced.has(name)) ?? [];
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
