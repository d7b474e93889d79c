import type { Finding } from '../../diagnosis/finding.ts';
import { ACCOUNTING_RULES } from '../../diagnosis/rules/memory.ts';
import type { CaseFailure } from '../../engine/evidence.ts';
import {
  deathOf,
  type Execution,
  failureOf,
  type ServerReply,
} from '../../engine/process/execution.ts';
import { explainDeath } from '../../layer/findings.ts';
import { count, listed } from '../../text-format.ts';
import { memoryGrowthIn, outputDriftIn, stepsOf } from './server-replies.ts';
import type { ModelTranscript } from './transcript.ts';

// Each check reads one process, and gives what is wrong with it or null.

export interface ModelExecution extends Execution {
  transcript: ModelTranscript;
  answers: ServerReply[];
}

/** The description of each device that must do the work, by ggml's name for it. */
export type GpuNames = Map<string, string>;

function failed(finding: Finding | null): CaseFailure | null {
  return finding && { outcome: 'failed', finding };
}

const UNREADABLE =
  /model is corrupted or incomplete|gguf_init\w*: |unknown model architecture|invalid split file/;

/** These tools exit with 0 after some errors, so one that left its work `undone` died too. */
export function deathIn(execution: ModelExecution, undone = false): CaseFailure | null {
  const { stoppedFor, code, transcript } = execution;
  if (!undone && stoppedFor !== 'silence' && (stoppedFor !== null || code === 0)) return null;
  const lines = transcript.tail.filter((line) => UNREADABLE.test(line));
  if (lines.length === 0) return deathOf(execution);
  return failed({
    kind: 'incomplete',
    summary: "The model's file is cut off, damaged, or of a kind that this build can't read.",
    lines,
    advice: ['Fetch the model again, and give its SHA-256.'],
  });
}

const LOGGED_ERROR = /^[\d.]{8,20} E /;

/** It exited by itself, and its log has neither its result nor a reason. */
export function endedUnexplained(execution: ModelExecution): boolean {
  const { code, stoppedFor, transcript } = execution;
  if (stoppedFor !== null || transcript.computed || (code !== 0 && code !== 1)) return false;
  const hasError = transcript.tail.some((line) => LOGGED_ERROR.test(line));
  return !hasError && deathIn(execution, true)?.finding.kind === 'crash';
}

/** With no GPU, the tools compute on the CPU and exit with 0. */
export function lackOfProof(execution: ModelExecution, expected: GpuNames): CaseFailure | null {
  const doubt = doubtOf(execution, expected);
  if (!doubt) return null;
  return failed({
    kind: 'no-gpu',
    summary: `There is no proof that the GPU ran the model: ${doubt}.`,
    lines: execution.transcript.figures.filter((line) => /using device|model buffer/.test(line)),
    advice: ['Check which ops the backend declines, with GGML_SCHED_DEBUG=2.'],
  });
}

function doubtOf({ transcript, capture }: ModelExecution, expected: GpuNames): string | null {
  for (const [name, description] of expected) {
    const found = transcript.devices.get(name);
    if (!found) return `it did not use ${name}`;
    if (description && found !== description) return `${name} was ${found}, not ${description}`;
  }
  const holders = [...expected.keys()].filter((name) => transcript.holders.has(name));
  if (transcript.offloadedLayers === 0 || holders.length === 0) return 'no layer was put on it';
  if (holders.length < Math.min(expected.size, transcript.offloadedLayers, 2)) {
    return `all layers were put on ${listed(holders)}`;
  }
  const isIdle = capture && isVulkan(expected) && !capture.recording.hasDispatched;
  return isIdle ? 'it dispatched no shader' : null;
}

export function isVulkan(devices: GpuNames): boolean {
  return [...devices.keys()].every((name) => name.startsWith('Vulkan'));
}

/** Free above total, a counter that wrapped, or a buffer far from its estimate. */
export function wrongMemoryFigures({ figures }: ModelTranscript): CaseFailure | null {
  const broken = ACCOUNTING_RULES.flatMap(({ kind, summary, advice, patterns, holds }) => {
    const lines = figures.filter((line) =>
      patterns.some((pattern) => {
        const numbers = pattern.exec(line)?.slice(1).map(Number);
        return numbers && holds?.(...numbers);
      }),
    );
    return lines.length > 0 ? [{ kind, summary, advice, lines }] : [];
  });
  if (!broken[0]) return null;
  const summary = broken.map((it) => it.summary).join(' ');
  return failed({ ...broken[0], summary, lines: [...new Set(broken.flatMap((it) => it.lines))] });
}

export function wrongOutput(execution: ModelExecution, tolerance: number): CaseFailure | null {
  const mean = Number(execution.transcript.divergence);
  if (Math.abs(mean) <= tolerance) return null;
  const summary = Number.isFinite(mean)
    ? `The GPU's logits differ from the CPU's: their mean KL divergence is ${mean}, over the ` +
      `tolerance of ${tolerance}.`
    : "The GPU's logits are not numbers.";
  const advice = ['Run the ops suite, which may name the op.'];
  return failed({ kind: 'wrong-result', summary, lines: execution.systemLog, advice });
}

/** What went wrong with a server that was to answer this many requests. */
export function serverFailure(execution: ModelExecution, requests: number): CaseFailure | null {
  const { answers, stoppedFor, transcript } = execution;
  const completions = answers.map(stepsOf).filter((steps) => steps !== null);
  const failure =
    deathIn(execution, stoppedFor === null) ??
    (completions.length < requests ? refusalIn(execution) : null);
  if (!failure) return failed(outputDriftIn(completions) ?? memoryGrowthIn(answers));
  if (transcript.address === null) return failure;
  const when = `It had answered ${completions.length} of ${count(requests, 'request')}.`;
  const finding = { ...failure.finding, summary: `${failure.finding.summary} ${when}` };
  return { ...failure, finding };
}

const MAX_QUOTED_BODY = 500;

/** The server outlives a lost device or a failed allocation, and answers with an error. */
function refusalIn({
  answers,
  transcript,
  systemLog,
  capture,
}: ModelExecution): CaseFailure | null {
  const body = answers.at(-1)?.body.slice(0, MAX_QUOTED_BODY) ?? '';
  const { finding } = failureOf([...transcript.tail, ...systemLog, body], capture);
  const seen =
    finding.kind === 'wrong-result'
      ? { ...finding, summary: 'The server answered with an error.', advice: [] }
      : finding;
  return failed(capture ? explainDeath(seen, capture, { hung: false }) : seen);
}
