import * as z from 'zod';
import { readResult } from './test-output.ts';

// Readers for single lines of the programs that time, with colour codes removed. They pass on a
// time as it was printed, however absurd.

/** One result of `test-backend-ops perf`. */
export interface PerfRow {
  name: string;
  /** The time in microseconds as it was written, or null for a case that is not supported. */
  time: string | null;
  /** Floating-point operations in a second, or else bytes. Zero when it doesn't say. */
  rate: { amount: number; unit: 'flop' | 'byte' };
}

export function readPerfRow(line: string): PerfRow | null {
  return readSqlRow(line) ?? readConsoleRow(line);
}

const GIB = 2 ** 30;

function readSqlRow(line: string): PerfRow | null {
  const [, columns, values] = /INSERT INTO \w+ \(([^)]*)\) VALUES \('(.*)'\);/.exec(line) ?? [];
  if (!columns || !values) return null;
  // The program quotes its values and escapes nothing.
  const cells = values.split(/', ?'/);
  const row = new Map(columns.split(',').map((column, index) => [column.trim(), cells[index]]));
  const flops = Number(row.get('flops'));
  return {
    name: `${row.get('op_name')}(${row.get('op_params')})`,
    time: row.get('supported') === '0' ? null : (row.get('time_us') ?? ''),
    rate:
      flops > 0
        ? { amount: flops, unit: 'flop' }
        : { amount: Number(row.get('bandwidth_gb_s') ?? 0) * GIB, unit: 'byte' },
  };
}

const FLOPS = new Map(Object.entries({ k: 1e3, M: 1e6, G: 1e9, T: 1e12 }));

function readConsoleRow(line: string): PerfRow | null {
  const result = readResult(line);
  const time = /runs - +(\S+) us\/run/.exec(line)?.[1] ?? null;
  if (!result || (time === null && result.verdict !== 'unsupported')) return null;
  const [, amount = 0, prefix] = /(?<![\d.])([\d.]+) (?:([kMGT])FLOPS|GB\/s)/.exec(line) ?? [];
  const flops = FLOPS.get(prefix ?? '');
  const rate = { amount: Number(amount) * (flops ?? GIB), unit: flops ? 'flop' : 'byte' } as const;
  return { name: result.name, time, rate };
}

/** What one run of a case gets done, from its line on the console. */
export function readWorkOfRun(line: string): PerfRow['rate'] | null {
  const [, amount, prefix] = /(?<![\d.])([\d.]{1,20}) (?:([kMGT])FLOP|kB)\/run/.exec(line) ?? [];
  const flops = FLOPS.get(prefix ?? '');
  if (!(Number(amount) > 0)) return null;
  return { amount: Number(amount) * (flops ?? 1024), unit: flops ? 'flop' : 'byte' };
}

const benchRowSchema = z.object({
  gpu_info: z.string().default(''),
  n_gpu_layers: z.number().optional(),
  avg_ts: z.unknown(),
});
export type BenchRow = z.infer<typeof benchRowSchema>;

/** One result of `llama-bench -o jsonl`. */
export function readBenchRow(line: string): BenchRow | null {
  if (!line.includes('"avg_ts"')) return null;
  // It writes its numbers with printf, and JSON has no word for some of what that gives.
  const json = line.replace(/(?<=[:,[] *)-?(nan|inf)\b/gi, '"$&"');
  try {
    return benchRowSchema.parse(JSON.parse(json));
  } catch {
    return null;
  }
}

/** How many of a model's layers llama.cpp says that it put on a GPU. */
export function readOffloadedLayers(line: string): number | null {
  const layers = /offloaded (\d+)\/\d+ layers to GPU/.exec(line)?.[1];
  return layers === undefined ? null : Number(layers);
}

/** An op and its microseconds in one graph, from `GGML_VK_PERF_LOGGER`. Old builds print no total. */
export function readProfileLine(line: string): [string, number] | null {
  const [, op, runs, each] = /^([A-Z].*): (\d+) x ([\d.e+-]+) us/.exec(line) ?? [];
  const microseconds = Number(runs) * Number(each);
  return op && Number.isFinite(microseconds) ? [op.trim(), microseconds] : null;
}
