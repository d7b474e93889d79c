import { scopeOf, unmatchedEntries } from '../../../engine/ledger/scope.ts';
import { noCaseMatches } from '../../../engine/session.ts';
import { ask, type Steps, type SuiteHost } from '../../../engine/steps.ts';
import {
  type CasePipelines,
  compilationOf,
  differingPipelines,
} from '../../../harness/pipeline-changes.ts';
import { isSupported, pipelinesOf } from '../../../harness/trace-diff.ts';
import type { CaseTrace } from '../../../harness/traces.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import type { CompilePolicy } from '../policy.ts';
import { compileSides, sharesCompiler } from './compiling.ts';
import { listCases } from './listing.ts';
import { trialsOf } from './outcomes.ts';
import { CompileSession } from './session.ts';
import { endWithoutHarness, type TracedSide, traceSides } from './tracing.ts';

export function* planCompile(policy: CompilePolicy, host: SuiteHost): Steps {
  const session = new CompileSession(policy, host);
  yield* session.untilEnded(compareSides(session));
}

function* compareSides(session: CompileSession): Steps {
  const { ledger, host } = session;
  const problem = host.harness ? host.harness.problem : 'the agent has none';
  if (problem) yield* endWithoutHarness(session, 'head', problem);
  for (const side of SIDES) yield* listCases(session, side);
  const traced = yield* traceSides(session, chooseCases(session));
  const cases = pairTraces(session, traced);
  const compared = pipelinesToCompare(session, cases, traced.base);
  const pipelinesOn = (side: SideName) =>
    session.policy.allPipelines
      ? [...pipelinesOf(traced[side].traces.values()).values()]
      : compared.flatMap((it) => it[side]);
  const sides = yield* compileSides(session, traced, {
    base: pipelinesOn('base'),
    head: pipelinesOn('head'),
  });
  for (const trials of trialsOf(ledger, sides)) yield* session.record(trials);

  const kept = cases.filter(({ base }) => isSupported(base)).map(pipelinesIn);
  const results = { base: sides.base.results, head: sides.head.results };
  const compiled = [...sides.head.wanted].filter((key) => results.head.get(key)?.statistics);
  yield* ask('record', compilationOf({ kept, compared }, results, compiled.length));
  const reason = session.hasTime ? 'finished' : 'budget';
  yield* session.record({ type: 'end', side: 'head', reason, lines: [] });
}

function chooseCases({ ledger: { base, head }, policy }: CompileSession): number[] {
  const scope = scopeOf(head.catalogue, policy);
  const unmatched = unmatchedEntries([head.catalogue, base.catalogue], policy);
  // A bisection also tries commits from before its cases were written.
  if (policy.cases === null && (unmatched.length > 0 || scope.selected.length === 0)) {
    throw noCaseMatches(head.catalogue.names, policy, unmatched);
  }
  return scope.due;
}

/** A case that head supports. */
interface TracedCase {
  name: string;
  base: CaseTrace | undefined;
  head: CaseTrace;
}

function pairTraces(
  { ledger }: CompileSession,
  traced: Record<SideName, TracedSide>,
): TracedCase[] {
  const counterparts = ledger.counterparts();
  return [...traced.head.traces]
    .filter(([, head]) => isSupported(head))
    .map(([id, head]) => ({
      name: ledger.head.catalogue.nameOf(id),
      base: traced.base.traces.get(counterparts.get(id) ?? -1),
      head,
    }));
}

function pipelinesIn({ name, base, head }: TracedCase): CasePipelines {
  return { name, base: base?.pipelines ?? [], head: head.pipelines };
}

/** Those that the driver may make something else of on head than on base. */
function pipelinesToCompare(
  session: CompileSession,
  cases: TracedCase[],
  base: TracedSide,
): CasePipelines[] {
  if (!sharesCompiler(session)) return cases.map(pipelinesIn);
  const known = pipelinesOf(base.traces.values());
  return cases.map((it) => {
    if (it.base) return differingPipelines(pipelinesIn(it));
    // A new test does not change the pipelines that older ones use.
    return {
      name: it.name,
      base: [],
      head: it.head.pipelines.filter(({ key }) => !known.has(key)),
    };
  });
}
