import type { FailureKind, Finding } from '../diagnosis/finding.ts';
import { FEWER_FEATURES, NEWER_DRIVER } from '../diagnosis/rules/driver.ts';
import type { GuiltyShader } from '../ggml/compute-pipeline.ts';
import { count, listed, size } from '../text-format.ts';
import type { PipelineCompile, Recording } from './recording.ts';
import type { ShaderIndex } from './shader-index.ts';
import { nameOfShader, withConstants } from './shader-names.ts';

/** What the layer saw of one process, and the shaders of the build that it ran. */
export interface LayerCapture {
  recording: Recording;
  index: ShaderIndex;
  /** The keys of the modules that have been kept. */
  saved: ReadonlySet<string>;
}

const MAX_NAMED = 4;

/** Says what the output of a dead process can't: what the driver was doing. */
export function explainDeath(
  seen: Finding,
  capture: LayerCapture,
  ending: Omit<ProcessEnding, 'kind'>,
): Finding {
  const culprit = culpritOf(capture.recording, { ...ending, kind: seen.kind });
  if (!culprit) {
    const finding = explainMemory(withoutShader(seen, capture.recording, ending.hung), capture);
    return { ...finding, lines: [...finding.lines, ...unfinishedCompiles(capture)] };
  }
  const shader = guiltyShader(culprit, capture);
  const seconds = Math.round(ending.stall?.seconds ?? 0);
  const others = shader ? capture.index.namesOf(shader.key).slice(1, MAX_NAMED + 1) : [];
  return {
    ...seen,
    ...describeCulprit(culprit, capture.index, seen, seconds),
    lines: [...seen.lines, ...(others.length > 0 ? [`The same code is ${listed(others)}.`] : [])],
    ...(shader && { shader }),
  };
}

/** A compiler may crash on a thread of its own, which leaves no proof against any one shader. */
function unfinishedCompiles({ recording, index }: LayerCapture): string[] {
  return [...recording.compiling]
    .slice(0, MAX_NAMED)
    .map((compile) => `The driver was still compiling ${withConstants(index.describe(compile))}.`);
}

/** Of a graph's several shaders the last is most often the op's own. */
function guiltyShader({ event, suspects }: Culprit, capture: LayerCapture): GuiltyShader | null {
  const compile = suspects.at(-1);
  if (!compile) return null;
  const stage = event === 'lost' || event === 'never-signalled' ? 'dispatch' : 'compile';
  return { ...capture.index.describe(compile), stage, saved: capture.saved.has(compile.shader) };
}

const REPORT = "Send the shader's SPIR-V and constants to the driver's makers.";
const LOOK_FOR_LOOPS = 'Look in the shader for a loop that never ends, or a barrier in a branch.';

function describeCulprit(
  { event, suspects }: Culprit,
  index: ShaderIndex,
  seen: Finding,
  seconds: number,
): Omit<Finding, 'lines'> {
  const pipelines = suspects.map((compile) => index.describe(compile));
  const compiled = pipelines[0] ? withConstants(pipelines[0]) : 'one shader after another';
  const after = afterDispatching([...new Set(pipelines.map(nameOfShader))]);
  const driverAdvice = [NEWER_DRIVER, FEWER_FEATURES, REPORT];
  switch (event) {
    case 'crashed': {
      const summary = `The program crashed in the driver while compiling ${compiled}.`;
      return { kind: 'driver-crash', summary, advice: driverAdvice };
    }
    case 'failed': {
      const summary = `The driver could not compile ${compiled}.`;
      return { kind: 'pipeline-failure', summary, advice: driverAdvice };
    }
    case 'refused':
      return {
        kind: 'device-limit',
        summary: `The twin refused ${compiled}: ${suspects[0]?.refusal?.replace(/\.$/, '')}.`,
        advice: ["Size the shader by the device's limits, or declare the op unsupported there."],
      };
    case 'never-compiled':
      return {
        kind: 'pipeline-failure',
        summary: `A compile never ended: the driver spent ${seconds} s on ${compiled}.`,
        advice: ['If it is only slow, raise --compile-timeout.', ...driverAdvice],
      };
    case 'never-signalled':
      return {
        kind: 'gpu-hang',
        summary: `No fence signalled for ${seconds} s${after}.`,
        advice: [LOOK_FOR_LOOPS, ...seen.advice],
      };
    case 'lost': {
      // The kernel may have said why.
      const isKnown = seen.kind === 'gpu-hang' || seen.kind === 'memory-corruption';
      const lost = `The device was lost${after}.`;
      if (isKnown) return { ...seen, summary: `${seen.summary} ${lost}` };
      return { kind: 'device-lost', summary: lost, advice: seen.advice };
    }
  }
}

function afterDispatching(names: string[]): string {
  if (names.length === 0) return '';
  const more = names.length > MAX_NAMED ? [count(names.length - MAX_NAMED, 'more shader')] : [];
  return ` after dispatching ${listed([...names.slice(0, MAX_NAMED), ...more])}`;
}

function withoutShader(seen: Finding, recording: Recording, hung: boolean): Finding {
  const { deviceResult, lastAllocation, refusal, earliestWait } = recording;
  if (deviceResult) {
    if (refusal) {
      const summary = `The twin refused to create the device: ${refusal.message}`;
      return { ...seen, kind: 'device-limit', summary };
    }
    if (seen.kind !== 'crash') return seen;
    const summary = `The driver could not create the device (VkResult ${deviceResult}).`;
    return { ...seen, kind: 'init-failure', summary, advice: [NEWER_DRIVER] };
  }
  if (seen.kind === 'crash' && lastAllocation?.result) {
    const summary = 'The program ended when the device ran out of memory.';
    return { ...seen, kind: 'out-of-memory', summary, advice: [] };
  }
  if (!hung || earliestWait) return seen;
  const summary = `${seen.summary} It was waiting neither for the GPU nor for a compile.`;
  return { ...seen, summary };
}

/** Adds the figures to a finding that is about memory. */
export function explainMemory(seen: Finding, { recording }: LayerCapture): Finding {
  const { failedAllocation: failed, refusal } = recording;
  if (seen.kind !== 'out-of-memory' || !failed) return seen;
  const figures =
    `An allocation of ${size(failed.bytes)} failed with ${size(failed.liveBytes)} in use, ` +
    `after a peak of ${size(failed.peakBytes)}.`;
  const twin = refusal?.what === 'allocation' ? [`The twin refused it: ${refusal.message}`] : [];
  return { ...seen, summary: `${seen.summary} ${figures}`, lines: [...seen.lines, ...twin] };
}

/** What the driver was stuck on when the runner ended a process, and for how long. */
export interface Stall {
  on: 'compile' | 'fence';
  seconds: number;
}

/** What ended a process, and the pipelines that may be to blame, oldest first. */
interface Culprit {
  event: 'crashed' | 'refused' | 'failed' | 'never-compiled' | 'never-signalled' | 'lost';
  suspects: PipelineCompile[];
}

interface ProcessEnding {
  /** The runner ended it. */
  hung: boolean;
  stall?: Stall;
  /** What its output shows. */
  kind: FailureKind;
}

/**
 * Causes come before effects: a failed compile or a lost device ends the program, and that can
 * crash any thread that is still compiling.
 */
function culpritOf(recording: Recording, ending: ProcessEnding): Culprit | null {
  const { failedCompile, lost, compiling, earliestWait } = recording;
  if (failedCompile) {
    return { event: failedCompile.refusal ? 'refused' : 'failed', suspects: [failedCompile] };
  }
  if (lost) return { event: 'lost', suspects: lost };
  const crashedIn = crashedCompile(recording, ending);
  if (crashedIn) return { event: 'crashed', suspects: [crashedIn] };
  if (ending.stall?.on === 'compile') {
    return { event: 'never-compiled', suspects: [...compiling].slice(0, 1) };
  }
  if (ending.stall) return { event: 'never-signalled', suspects: earliestWait?.suspects ?? [] };
  return null;
}

function crashedCompile(
  { crash, compiling }: Recording,
  { hung, kind }: ProcessEnding,
): PipelineCompile | null {
  if (crash) return crash.compile;
  // A compiler can also exit, or be killed for its memory. Then no thread gets to say so.
  const isUnexplained = !hung && (kind === 'crash' || kind === 'driver-crash');
  const [only = null] = isUnexplained && compiling.size === 1 ? compiling : [];
  return only;
}
