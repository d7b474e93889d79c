import type { Steps } from '../../../engine/steps.ts';
import {
  type CompileResult,
  compilePipelines,
  type WantedPipeline,
} from '../../../harness/compiling.ts';
import type { TracedPipeline } from '../../../harness/traces.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import { count } from '../../../text-format.ts';
import { sameVariables, type Variables } from '../../../variables.ts';
import type { CompileSession } from './session.ts';
import type { TracedSide } from './tracing.ts';

export interface CompiledSide extends TracedSide {
  /** The keys of the pipelines that had to be compiled. */
  wanted: Set<string>;
  results: Map<string, CompileResult>;
}

/** ggml's variables show in a trace, and each side finds its own libraries. */
function driverVariablesOf(env: Variables): Variables {
  const isDrivers = ([name]: [string, string]): boolean => !/^(GGML_|LD_LIBRARY_PATH$)/.test(name);
  return Object.fromEntries(Object.entries(env).filter(isDrivers));
}

/** Whether the driver makes the same of a pipeline on either side. */
export function sharesCompiler(session: CompileSession): boolean {
  const variablesOf = (side: SideName): Variables => driverVariablesOf(session.programOf(side).env);
  return sameVariables(variablesOf('base'), variablesOf('head'));
}

/** Compiles these pipelines of each side. One that both have is compiled once where that will do. */
export function* compileSides(
  session: CompileSession,
  traced: Record<SideName, TracedSide>,
  chosen: Record<SideName, TracedPipeline[]>,
): Steps<Record<SideName, CompiledSide>> {
  const shared = sharesCompiler(session) ? new Map<string, CompileResult>() : null;
  const sideOf = (side: SideName): CompiledSide => {
    // What goes over the device's limits is no valid input for its compiler.
    const valid = session.policy.twin ? [] : chosen[side].filter(({ objection }) => !objection);
    const wanted = new Set(valid.map(({ key }) => key));
    return { ...traced[side], wanted, results: shared ?? new Map() };
  };
  const sides = { base: sideOf('base'), head: sideOf('head') };
  // Head matters most where the budget ends.
  for (const side of SIDES.toReversed()) yield* compileSide(session, side, sides[side]);
  return sides;
}

function* compileSide(session: CompileSession, side: SideName, own: CompiledSide): Steps {
  const { catalogue } = session.ledger[side];
  const left = new Set([...own.wanted].filter((key) => !own.results.has(key)));
  if (left.size === 0) return;
  const wanted: WantedPipeline[] = [];
  const users = [...own.traces].filter(([, { pipelines }]) =>
    pipelines.some(({ key }) => left.has(key)),
  );
  for (const [place, name] of catalogue.places(users.map(([id]) => id))) {
    for (const pipeline of own.traces.get(catalogue.idOf(name) ?? -1)?.pipelines ?? []) {
      if (left.delete(pipeline.key)) wanted.push({ pipeline, place });
    }
  }
  const { results, seconds } = yield* compilePipelines({
    ...session.targetOf(side),
    mode: 'test',
    wanted,
    workers: session.workers,
    compileSeconds: session.policy.compileTimeoutSeconds,
    limitSeconds: session.secondsLeft,
    activity: `compiling ${count(wanted.length, 'pipeline')} of ${side}`,
  });
  session.spent += seconds;
  for (const [key, result] of results) own.results.set(key, result);
}
