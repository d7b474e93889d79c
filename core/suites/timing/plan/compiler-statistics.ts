import { workersFor } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { isSoftwareName } from '../../../ggml/test-output.ts';
import { compareCompilers } from '../../../harness/compare-compilers.ts';
import { isSupported } from '../../../harness/trace-diff.ts';
import type { CaseTrace } from '../../../harness/traces.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { TimingSession } from './session.ts';

/** For each side. It is not taken from the budget, which is for timing. */
const COMPILE_SECONDS = 10;

export interface TracedPair {
  names: Record<SideName, string>;
  traces: Record<SideName, CaseTrace | undefined>;
}

/** Records what the driver's compiler says of the pipelines that differ, which may explain a time. */
export function* recordCompilerStatistics(session: TimingSession, perf: TracedPair[]): Steps {
  const { policy, places, host } = session;
  // A software device has no statistics, and a job that repeats named cases has had them.
  if (isSoftwareName(session.expected('head').device ?? '') || policy.cases || policy.slice) return;
  const placeOf = (side: SideName, name: string): number => places.perf[side].get(name) ?? 0;
  const cases = perf
    .filter(({ traces }) => isSupported(traces.base) && isSupported(traces.head))
    .map(({ names, traces }) => ({
      name: names.head,
      base: traces.base?.pipelines ?? [],
      head: traces.head?.pipelines ?? [],
      places: { base: placeOf('base', names.base), head: placeOf('head', names.head) },
    }));
  const compilation = yield* compareCompilers({
    cases,
    targetOf: (side) => session.targetOf(side),
    mode: 'perf',
    workers: workersFor(policy, host),
    limitSeconds: COMPILE_SECONDS,
  });
  if (compilation.changedCases > 0) yield* session.record(compilation);
}
