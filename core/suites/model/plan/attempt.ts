import type { CaseFailure } from '../../../engine/evidence.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { LlamaTool } from '../../../ggml/llama-tools.ts';
import { type ModelCase, TOOL_OF_CHECK } from '../cases.ts';
import {
  deathIn,
  type GpuNames,
  isVulkan,
  lackOfProof,
  type ModelExecution,
  serverFailure,
  wrongMemoryFigures,
  wrongOutput,
} from '../checks.ts';
import {
  completionArguments,
  type ModelPlacement,
  perplexityArguments,
  requestBodies,
  serverArguments,
  windowOf,
} from '../command.ts';
import { USUAL } from '../matrix.ts';
import type { StepReport } from '../nodes.ts';
import { toleranceOf } from '../policy.ts';
import { splitVariables } from './devices.ts';
import type { ModelSession, ProgramRole, ToolCommand } from './session.ts';

/** What one run of a case showed. */
interface CaseAttempt {
  failure: CaseFailure | null;
  /** What a smoke run showed of the MEMORY case of its settings. */
  memory?: CaseFailure | null;
  divergence?: number;
  /** What the harness reported, where it was given a script. */
  steps?: StepReport[];
}

interface Setup {
  session: ModelSession;
  subject: ModelCase;
  role: ProgramRole;
  devices: GpuNames;
  placement: ModelPlacement;
  run: (
    order: Pick<ToolCommand, 'args' | 'env' | 'requests'>,
    tool?: LlamaTool,
  ) => Steps<ModelExecution>;
}

/** Runs a case once, in a fresh process. */
export function* attempt(
  session: ModelSession,
  role: ProgramRole,
  subject: ModelCase,
  { env: switches, script }: Pick<ToolCommand, 'env' | 'script'> = {},
): Steps<CaseAttempt> {
  const { check, source, settings } = subject;
  const isSplit = settings.gpus === 'all';
  const devices = session.found.get(role)?.[isSplit ? 'all' : 'one'];
  const file = session.host.models.get(source);
  if (!devices || typeof file !== 'string') throw new TypeError(`${subject.name} can't be run.`);
  const shown = isSplit ? splitVariables(session, role) : {};
  const run: Setup['run'] = ({ env, ...order }, tool = TOOL_OF_CHECK[check]) =>
    session.executeInFull({
      ...order,
      role,
      tool,
      script,
      env: { ...shown, ...switches, ...env },
    });
  const placement = { file, devices: [...devices.keys()], settings };
  const how = { SMOKE: smoke, MEMORY: memory, OUTPUT: output, SERVER: server }[check];
  return yield* how({ session, subject, role, devices, placement, run });
}

function* smoke(setup: Setup): Steps<CaseAttempt> {
  const { placement, run } = setup;
  const execution = yield* run({ args: completionArguments(placement) });
  const failure =
    deathIn(execution, !execution.transcript.closed) ?? (yield* proveOffload(setup, execution));
  const wrongFigures = wrongMemoryFigures(execution.transcript);
  // A run that failed says nothing for its figures, unless those that it got to were wrong.
  return failure && !wrongFigures ? { failure } : { failure, memory: wrongFigures };
}

function* proveOffload(setup: Setup, execution: ModelExecution): Steps<CaseFailure | null> {
  const { session, role, devices } = setup;
  const canProfile = isVulkan(devices) && session.host.programs[role]?.tools?.[TOOL_OF_CHECK.SMOKE];
  return (
    lackOfProof(execution, devices) ??
    (canProfile && !execution.capture ? yield* proveByProfile(setup) : null)
  );
}

/** Without the layer only ggml's profiler shows dispatches. It changes how work is submitted. */
function* proveByProfile({ session, role, placement, run }: Setup): Steps<CaseFailure | null> {
  if (session.profiled.has(role)) return null;
  const env = { GGML_VK_PERF_LOGGER: '1' };
  // It aborts on a graph that begins with a copy from the CPU, so nothing is left there.
  const settings = { ...placement.settings, ngl: 'all', nkvo: '0' };
  const args = completionArguments({ ...placement, settings });
  const execution = yield* run({ args, env }, TOOL_OF_CHECK.SMOKE);
  if (execution.transcript.profiled) {
    session.profiled.add(role);
    return null;
  }
  const summary = 'There is no proof that the GPU ran the model: GGML_VK_PERF_LOGGER saw no op.';
  const lines = deathIn(execution)?.finding.lines ?? [];
  return { outcome: 'failed', finding: { kind: 'no-gpu', summary, lines, advice: [] } };
}

function* memory(setup: Setup): Steps<CaseAttempt> {
  const seen = yield* smoke(setup);
  return { failure: seen.memory ?? seen.failure };
}

function* output(setup: Setup): Steps<CaseAttempt> {
  const { session, subject, placement, run } = setup;
  const logits = yield* reference(setup);
  if (typeof logits !== 'string') return { failure: logits };
  const files = { corpus: session.host.corpus, logits };
  const execution = yield* run({ args: perplexityArguments(placement, files) });
  const { divergence, steps } = execution.transcript;
  const failure =
    deathIn(execution, divergence === null) ??
    (yield* proveOffload(setup, execution)) ??
    wrongOutput(execution, toleranceOf(session.policy, subject.source));
  return { failure, steps, ...(!failure && { divergence: Number(divergence) }) };
}

/** A CPU works through a large model in silence, and slowly. */
const CPU_TIMEOUT_FACTOR = 10;

/** The file of the CPU's logits. Only the settings that change their meaning get their own. */
function* reference({ session, role, placement }: Setup): Steps<string | CaseFailure> {
  const { references, host, policy } = session;
  const { fa, kv } = placement.settings;
  const settings = { ...USUAL, fa, kv, ctx: String(windowOf(placement.settings)) };
  const key = JSON.stringify([role, placement.file, settings]);
  const known = references.get(key);
  if (known) return known;

  const logits = `${host.folder}/${references.size}.logits`;
  const execution = yield* session.executeInFull({
    role,
    tool: TOOL_OF_CHECK.OUTPUT,
    args: perplexityArguments({ ...placement, devices: [], settings }, { ...host, logits }),
    hangSeconds: CPU_TIMEOUT_FACTOR * policy.hangTimeoutSeconds,
  });
  const death = deathIn(execution, !execution.transcript.closed);
  if (death) {
    const summary = `The CPU gave nothing to compare with. ${death.finding.summary}`;
    return { ...death, finding: { ...death.finding, summary } };
  }
  references.set(key, logits);
  return logits;
}

function* server(setup: Setup): Steps<CaseAttempt> {
  const { session, placement, run } = setup;
  const { host, policy } = session;
  const requests = requestBodies(placement.settings, policy.requests);
  const args = serverArguments(placement, host.os, session.servers++);
  const execution = yield* run({ args, requests });
  const trouble = serverFailure(execution, policy.requests);
  return { failure: trouble ?? (yield* proveOffload(setup, execution)) };
}
