import stripAnsi from 'strip-ansi';
import { Transcript } from '../../engine/process/transcript.ts';
import {
  type BenchRow,
  type PerfRow,
  readBenchRow,
  readOffloadedLayers,
  readPerfRow,
  readProfileLine,
} from '../../ggml/timing-output.ts';
import { detached } from '../../line-splitter.ts';

/** A process is given one subject, which ggml's suite may hold a few times. */
const MAX_ROWS = 16;
const MAX_PROFILED_OPS = 1000;

/** The lines of the table's definition, which `--output sql` begins with. */
const SQL_FRAME = /^(CREATE TABLE .*| {2}\w+ (TEXT|INTEGER|REAL),?|\);)$/;

/** Adds what `test-backend-ops perf` and `llama-bench` print to what any transcript holds. */
export class TimingTranscript extends Transcript {
  readonly perfRows: PerfRow[] = [];
  benchRow: BenchRow | null = null;
  offloadedLayers: number | null = null;
  /** Microseconds by op. */
  readonly profile = new Map<string, number>();

  override push(rawLine: string, stream: 'stdout' | 'stderr'): boolean {
    const line = stripAnsi(rawLine);
    const isRow = stream === 'stdout' && (this.#takePerfRow(line) || this.#takeBenchRow(line));
    // Neither program's machine-readable output has closing words.
    this.closed ||= isRow;
    if (stream === 'stderr' && this.#takeLog(line)) return false;
    if (isRow && !line.includes('):')) return true;
    return !SQL_FRAME.test(line) && super.push(line, stream);
  }

  #takePerfRow(line: string): boolean {
    const row = readPerfRow(line);
    this.computed ||= row !== null && row.time !== null;
    if (!row || this.perfRows.length >= MAX_ROWS) return false;
    this.perfRows.push(structuredClone(row));
    return true;
  }

  #takeBenchRow(line: string): boolean {
    if (this.benchRow) return false;
    this.benchRow = readBenchRow(line);
    return this.benchRow !== null;
  }

  #takeLog(line: string): boolean {
    this.offloadedLayers = readOffloadedLayers(line) ?? this.offloadedLayers;
    const [op, microseconds = 0] = readProfileLine(line) ?? [];
    if (op === undefined) return false;
    if (this.profile.has(op) || this.profile.size < MAX_PROFILED_OPS) {
      this.profile.set(detached(op), (this.profile.get(op) ?? 0) + microseconds);
    }
    return true;
  }
}
