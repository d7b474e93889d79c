import { median } from 'simple-statistics';
import { deathOf, type Execution, endedAbnormally } from '../../engine/process/execution.ts';
import type { PerfRow } from '../../ggml/timing-output.ts';
import type { MeasuredTime, TimingProblem } from '../../protocol/timing.ts';
import type { TimingSample } from './evidence.ts';
import type { TimingTranscript } from './transcript.ts';

export type Measurement = Execution & { transcript: TimingTranscript };

/** The device that the times must come from. */
interface Expected {
  backend: string | null;
  device: string | null;
}

/** What a `perf` process gave for the one case that it was asked for. */
export function caseSample(
  measurement: Measurement,
  name: string,
  expected: Expected,
): TimingSample {
  const rows = measurement.transcript.perfRows.filter((row) => row.name === name);
  const outcome =
    deathIn(measurement, rows.length > 0) ?? otherDevice(measurement, expected) ?? timeOf(rows);
  return sampleOf(measurement, outcome);
}

/** What a `llama-bench` process gave for one test of that many tokens. */
export function modelSample(
  measurement: Measurement,
  tokens: number,
  expected: Expected,
): TimingSample {
  const { benchRow } = measurement.transcript;
  const death = deathIn(measurement, benchRow !== null);
  if (death?.kind === 'out-of-memory') {
    const detail = 'The model does not fit the device.';
    return sampleOf(measurement, { ...death, kind: 'model-too-large', detail });
  }
  if (death || !benchRow) return sampleOf(measurement, death ?? NO_ROW);
  const microseconds = (tokens / Number(benchRow.avg_ts)) * 1e6;
  const outcome = isTime(microseconds)
    ? ({ microseconds, work: { amount: tokens, unit: 'token' } } as const)
    : invalid(`${benchRow.avg_ts} tokens a second`);
  return sampleOf(measurement, lackOfProof(measurement, expected) ?? outcome);
}

function sampleOf({ seconds }: Measurement, outcome: MeasuredTime | TimingProblem): TimingSample {
  return 'kind' in outcome ? { seconds, trouble: outcome } : { seconds, time: outcome };
}

export const NO_ROW: TimingProblem = {
  kind: 'missing-row',
  detail: 'The program printed no row for it.',
};
export const DECLINED: TimingProblem = { kind: 'unsupported', detail: 'The backend declines it.' };

/** For a case that was stopped after this long, to leave the others their part of the budget. */
export function tooSlow(seconds: number): TimingSample {
  const detail = `It gave no time in ${Math.round(seconds)} s. Raise the budget, or time it alone.`;
  return { seconds, trouble: { kind: 'too-slow', detail } };
}

/** A picosecond and three centuries. Between them, every ratio and mean is a finite number. */
const isTime = (microseconds: number): boolean => microseconds >= 1e-6 && microseconds <= 1e16;

function invalid(printed: string): TimingProblem {
  return { kind: 'invalid-time', detail: `The program reported ${printed.slice(0, 60)}.` };
}

function timeOf(rows: PerfRow[]): MeasuredTime | TimingProblem {
  const [first] = rows;
  if (!first) return NO_ROW;
  if (first.time === null) return DECLINED;
  const absurd = rows.find(({ time }) => !isTime(Number(time)));
  if (absurd) return invalid(`a time of ${absurd.time} µs`);
  const amount = (first.rate.amount * Number(first.time)) / 1e6;
  return {
    microseconds: median(rows.map(({ time }) => Number(time))),
    work: amount > 0 && Number.isFinite(amount) ? { amount, unit: first.rate.unit } : null,
  };
}

/** Why a process died. Lack of memory is no crash, since whatever else holds memory has a part in it. */
export function troubleOfDeath(execution: Execution): TimingProblem {
  const { outcome, finding } = deathOf(execution);
  const detail = finding.summary;
  if (finding.kind === 'out-of-memory' || finding.kind === 'device-limit') {
    return { kind: 'out-of-memory', detail, finding };
  }
  return { kind: outcome === 'hung' ? 'hung' : 'crashed', detail, finding };
}

/** `perf` exits with 0 and prints no row when it can't allocate. */
function deathIn(measurement: Measurement, hasRow: boolean): TimingProblem | null {
  const died = endedAbnormally(measurement);
  if (hasRow && !died) return null;
  const death = troubleOfDeath(measurement);
  if (died || death.finding?.kind !== 'crash') return death;
  const lastLine = measurement.code === 0 ? undefined : measurement.transcript.tail.at(-1);
  return lastLine ? { ...NO_ROW, detail: `${NO_ROW.detail} It said: ${lastLine}` } : NO_ROW;
}

/** The device that a process says it has under that name, if it says. */
export function deviceIn({ transcript }: Measurement, backend: string | null): string | null {
  return transcript.description ?? transcript.bannerOf(backend)?.name ?? null;
}

function otherDevice(
  measurement: Measurement,
  { backend, device }: Expected,
): TimingProblem | null {
  const found = deviceIn(measurement, backend);
  if (device === null || found === null || found === device) return null;
  return { kind: 'not-on-gpu', detail: `It ran on ${found}, not on ${device}.` };
}

/** With no GPU, `llama-bench` times the CPU, exits with 0 and still calls its backend Vulkan. */
function lackOfProof(measurement: Measurement, expected: Expected): TimingProblem | null {
  const { benchRow, offloadedLayers } = measurement.transcript;
  const gpus = benchRow?.gpu_info.trim() ?? '';
  if (gpus === '' || benchRow?.n_gpu_layers === 0 || offloadedLayers === 0) {
    return { kind: 'not-on-gpu', detail: 'No layer of the model ran on a GPU.' };
  }
  if (expected.device === null || gpus.includes(expected.device)) {
    return otherDevice(measurement, expected);
  }
  return { kind: 'not-on-gpu', detail: `It ran on ${gpus}, not on ${expected.device}.` };
}
