import type { Steps } from '../../../engine/steps.ts';
import { simplerCases } from '../../../graphs/cases.ts';
import { splitCase, withSetting } from '../device-settings.ts';
import { type GraphFailure, signatureOf } from '../failures.ts';
import type { FuzzSession } from './session.ts';

/** A failure and each simpler graph that failed as it does, in the order in which they were found. */
export interface ShrinkPath {
  failures: [GraphFailure, ...GraphFailure[]];
  /** No simpler graph than the last fails. Otherwise time ran out. */
  isComplete: boolean;
}

const MAX_SECONDS = 30;

/** Shrinks all the failures in step, since a process costs far more than a graph. */
export function* shrink(
  session: FuzzSession,
  failures: GraphFailure[],
  seconds = MAX_SECONDS,
): Steps<ShrinkPath[]> {
  session.activity = 'shrinking';
  const paths = failures.map((first): ShrinkPath => ({ failures: [first], isComplete: false }));
  const until = session.spent + Math.min(seconds, MAX_SECONDS);
  // Each hang would cost a timeout.
  let open = paths.filter(({ failures: [{ outcome }] }) => outcome.status !== 'hung');
  while (open.length > 0 && session.spent < until) {
    const choices = new Map(open.map((path) => [path, simplerThan(lastOf(path).name)]));
    const outcomes = yield* session.run('head', [...choices.values()].flat());
    for (const [path, names] of choices) {
      const { signature } = lastOf(path);
      const name = names.find((it) => signatureOf(it, outcomes.get(it)) === signature);
      const outcome = name && outcomes.get(name);
      if (outcome) path.failures.push({ name, signature, outcome });
      else path.isComplete = true;
    }
    open = open.filter(({ isComplete }) => !isComplete);
  }
  return paths;
}

export function lastOf({ failures }: ShrinkPath): GraphFailure {
  return failures.at(-1) ?? failures[0];
}

function simplerThan(name: string): string[] {
  const { graph, setting } = splitCase(name);
  const simpler = simplerCases(graph).map((it) => withSetting(it, setting));
  return setting ? [graph, ...simpler] : simpler;
}
