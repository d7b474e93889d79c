import { splitList } from '../../../cases/case.ts';
import { isCaseName } from '../../../cases/selection.ts';
import type { Steps, SuiteHost } from '../../../engine/steps.ts';
import { InputError } from '../../../errors.ts';
import { runGraphs, traceGraphs } from '../../../graphs/run-graphs.ts';
import { withSetting } from '../device-settings.ts';
import type { FuzzPolicy } from '../policy.ts';
import { SIMPLEST_GRAPH } from './corpus.ts';
import { checkGiven, hasList, runGiven } from './given-graphs.ts';
import { runRandomGraphs } from './random-graphs.ts';
import { mainSetting } from './schedule.ts';
import { FuzzSession, type GraphRunner } from './session.ts';
import { type ListedSides, listSide } from './survey.ts';

export function* planFuzz(
  policy: FuzzPolicy,
  host: SuiteHost,
  runner: GraphRunner = { runGraphs, traceGraphs },
): Steps {
  const session = new FuzzSession(policy, host, runner);
  yield* session.untilEnded(fuzz(session));
}

function* fuzz(session: FuzzSession): Steps {
  try {
    checkGiven(session.policy);
    const sides = yield* openSides(session);
    if (sides) yield* testSides(session, sides);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    yield* session.refuse('input', error.message);
  }
  yield* session.record({ type: 'end', side: 'head', reason: 'finished', lines: [] });
}

/** Null if the harness can't work with one of them. Base goes first, so that head is not blamed for that. */
function* openSides(session: FuzzSession): Steps<ListedSides | null> {
  const { problem } = session.host.harness ?? { problem: 'this machine has none' };
  if (problem !== null) return yield* session.refuse('host', problem);
  const sides: ListedSides = {};
  for (const side of session.sides) sides[side] = yield* listSide(session, side);
  for (const side of session.sides) {
    yield* session.trace(side, [withSetting(SIMPLEST_GRAPH, mainSetting(session))]);
    if (session.problem !== null) return yield* session.refuse(side, session.problem);
  }
  return sides;
}

function* testSides(session: FuzzSession, sides: ListedSides): Steps {
  const entries = splitList(session.policy.selection.ops ?? '');
  const ops = entries.filter((entry) => !isCaseName(entry));
  yield* runGiven(session);
  const namesOnlyGraphs = entries.length > 0 && ops.length === 0;
  if (hasList(session.policy) || namesOnlyGraphs) return;
  session.spent = 0;
  yield* runRandomGraphs(session, sides, ops);
}
