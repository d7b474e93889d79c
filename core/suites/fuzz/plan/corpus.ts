import type { Steps } from '../../../engine/steps.ts';
import { checkCase } from '../../../graphs/cases.ts';
import { splitCase } from '../device-settings.ts';
import { failuresAmong, type GraphFailure } from '../failures.ts';
import { corpusOf, type FuzzPolicy } from '../policy.ts';
import { confirm } from './confirm.ts';
import type { FuzzSession } from './session.ts';

/** Any device can run it. It shows that the harness works, and gives history a case on a clean night. */
export const SIMPLEST_GRAPH = 'ADD(seed=0)';

export function usableCorpus(policy: FuzzPolicy): string[] {
  return [...new Set([...corpusOf(policy).filter(isStillValid), SIMPLEST_GRAPH])];
}

/** Runs the corpus as cases, so that history follows each bug. Returns those that still fail. */
export function* replayCorpus(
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
