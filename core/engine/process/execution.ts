import { diagnoseLines } from '../../diagnosis/diagnose.ts';
import type { FailureKind, Finding } from '../../diagnosis/finding.ts';
import {
  explainDeath,
  explainMemory,
  type LayerCapture,
  type Stall,
} from '../../layer/findings.ts';
import type { CaseFailure } from '../evidence.ts';
import type { Transcript } from './transcript.ts';

/** What one request to the server brought. */
export interface ServerReply {
  body: string;
  /** The most memory that the server had held through Vulkan by then, where the layer saw it. */
  peakBytes: number | null;
}

/** What the runner saw of one command. */
export interface Execution {
  transcript: Transcript;
  code: number | null;
  signal: string | null;
  /** Why the runner ended the process, if it did. */
  stoppedFor: 'silence' | 'budget' | 'computing' | 'served' | null;
  seconds: number;
  /** The longest that a result took to come. */
  longestWaitSeconds: number;
  /** How long each result took to come. */
  waitSeconds?: number[];
  /** How long it had gone without a result when it ended. */
  silentSeconds: number;
  /** The kernel's lines from the time of a failure. */
  systemLog: string[];
  /** These two are known only where the layer recorded. */
  capture?: LayerCapture;
  stall?: Stall;
  /** What a server answered its client. */
  replies?: ServerReply[];
}

/** The program ended other than by returning from `main`, with 0, or with 1 for what it reported. */
export function endedAbnormally({ code, stoppedFor, transcript }: Execution): boolean {
  if (stoppedFor !== null) return stoppedFor === 'silence';
  // Sanitizers, and ggml 0.17's checked Vulkan errors, exit with 1 too.
  return code !== 0 && (code !== 1 || transcript.declaredSuccess);
}

/** Why the process died. */
export function deathOf(execution: Execution): CaseFailure {
  const { capture, stall } = execution;
  const { outcome, finding } = deathInOutput(execution);
  const ending = { hung: outcome === 'hung', stall };
  return { outcome, finding: capture ? explainDeath(finding, capture, ending) : finding };
}

function deathInOutput(execution: Execution): CaseFailure {
  const lines = [...execution.transcript.tail, ...execution.systemLog];
  if (execution.stoppedFor === 'silence') {
    const silence = `No result for ${Math.round(execution.silentSeconds)} s.`;
    return { outcome: 'hung', finding: findingIn(lines, { ...HANG, lines: [silence] }) };
  }
  const exit = describeExit(execution);
  const stack = execution.systemLog.filter((line) => TOMBSTONE_FRAME.test(line));
  const seen = { ...CRASH, lines: [...stack.slice(0, MAX_FRAMES), exit] };
  return { outcome: 'crashed', finding: findingIn([...lines, exit], seen) };
}

/** A rule quotes only the frames that it knows, and Android gives the whole stack. */
const TOMBSTONE_FRAME = /^#\d+ pc /;
const MAX_FRAMES = 12;

/** Why a case was marked FAIL. */
export function failureOf(lines: string[], capture?: LayerCapture): CaseFailure {
  const finding = findingIn(lines, { ...WRONG_RESULT, lines: [] });
  return { outcome: 'failed', finding: capture ? explainMemory(finding, capture) : finding };
}

export function describeExit({ code, signal }: Pick<Execution, 'code' | 'signal'>): string {
  if (signal !== null || code === null) return `Terminated by signal ${signal}`;
  // Windows reports an exception as an NTSTATUS, which people know in hexadecimal.
  const isException = code < 0 || code >= 0x8000_0000;
  const written = isException ? `0x${(code >>> 0).toString(16).toUpperCase()}` : code;
  return `Process exited with code ${written}`;
}

/** Kinds that describe a whole log, and say nothing about why one case went wrong. */
const NO_CAUSE = new Set<FailureKind>(['none', 'incomplete', 'no-gpu', 'memory-accounting']);

/** The cause that the lines show, or else what the runner itself saw. */
function findingIn(printed: string[], seen: Finding): Finding {
  const { kind, summary, lines, advice } = diagnoseLines(printed);
  const unrelated = NO_CAUSE.has(kind) || (kind === 'wrong-result' && seen.kind !== kind);
  const finding = unrelated
    ? { ...seen, lines: printed.slice(-5) }
    : { kind, summary, lines, advice };
  return { ...finding, lines: [...new Set([...finding.lines, ...seen.lines])] };
}

const HANG = {
  kind: 'gpu-hang',
  summary: 'The program stopped making progress.',
  advice: [
    'If the case is only slow, raise --hang-timeout.',
    'Look in the kernel log for a GPU reset.',
  ],
} satisfies Omit<Finding, 'lines'>;

const CRASH = {
  kind: 'crash',
  summary: 'The program ended in the middle of its work.',
  advice: ['Run the case under a debugger for a backtrace.'],
} satisfies Omit<Finding, 'lines'>;

const WRONG_RESULT = {
  kind: 'wrong-result',
  summary: "The GPU's result differs from the CPU's.",
  advice: ['Build with -DGGML_VULKAN_CHECK_RESULTS=ON to see the first value that differs.'],
} satisfies Omit<Finding, 'lines'>;
