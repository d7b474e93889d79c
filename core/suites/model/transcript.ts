import stripAnsi from 'strip-ansi';
import { Transcript } from '../../engine/process/transcript.ts';
import { readOffloadedLayers, readProfileLine } from '../../ggml/timing-output.ts';
import { isReport, parseReport } from '../../harness/transcript.ts';
import { detached } from '../../line-splitter.ts';
import { type StepReport, stepReportSchema } from './nodes.ts';

/** A program that prints more than this is making no progress. */
const MAX_LINES = 200_000;
const MAX_FIGURES = 200;
const MAX_DEVICES = 64;
const MAX_FIGURE_LENGTH = 500;
/** The harness reports the graph, and at most one node. */
const MAX_STEP_REPORTS = 2;

const LISTED_DEVICE = /^ {2}(\w{1,32}): (.{1,256}) \(\d+ MiB, \d+ MiB free\)$/;
const USED_DEVICE = /using device (\w{1,32}) \((.{1,256}?)\)(?: \([^()]*\))? - \d+ MiB free/;
const WEIGHTS = /(\w{1,32}) model buffer size/;
const FINISHED = /: +eval time = .* \/ +[1-9]\d* runs|Final estimate: PPL/;
/** The row of `llama-perplexity`'s one chunk. Its third figure is the mean KL divergence. */
const CHUNK = /(?:^|\s)1 +\S+ ± +\S+ +\S+ ± +\S+ +(\S+) ±/;
const LISTENING = / listening on (unix:\/\/\d{1,9}\.sock|http:\/\/127\.0\.0\.1:\d{1,5})$/;

/** Adds what llama.cpp's tools print to what any transcript holds. */
export class ModelTranscript extends Transcript {
  /** The description of each device that was listed or used, by ggml's name for it. */
  readonly devices = new Map<string, string>();
  /** The devices that hold weights. */
  readonly holders = new Set<string>();
  /** The lines that give amounts of memory. */
  readonly figures: string[] = [];
  readonly steps: StepReport[] = [];
  offloadedLayers = 0;
  /** ggml's own profiler, where it is on, timed an op on the GPU. */
  profiled = false;
  /** As it was printed, which may be `nan`. */
  divergence: string | null = null;
  /** Where the server listens, once its model is loaded. */
  address: string | null = null;
  #lines = 0;

  /** These tools have no results to count, so any line is progress. */
  override push(rawLine: string, stream: 'stdout' | 'stderr'): boolean {
    if (isReport(rawLine)) return this.#readStep(rawLine);
    const line = stripAnsi(rawLine);
    if (stream === 'stdout') this.divergence ??= CHUNK.exec(line)?.[1] ?? null;
    this.#readDevices(line);
    this.offloadedLayers = readOffloadedLayers(line) ?? this.offloadedLayers;
    this.address ??= LISTENING.exec(line)?.[1] ?? null;
    this.profiled ||= readProfileLine(line) !== null;
    this.closed ||= FINISHED.test(line) && this.divergence === null;
    this.computed ||= this.closed || this.divergence !== null;
    if (/MiB|breakdown/.test(line) && this.figures.length < MAX_FIGURES) {
      this.figures.push(detached(line.slice(0, MAX_FIGURE_LENGTH)));
    }
    // Routine lines would crowd out those that say why it failed.
    if (!ROUTINE.test(line)) super.push(line, 'stderr');
    return ++this.#lines <= MAX_LINES;
  }

  override forLog(line: string): string | null {
    return isReport(line) ? null : line;
  }

  #readStep(line: string): boolean {
    const { data: report } = stepReportSchema.safeParse(parseReport(line));
    if (!report || this.steps.length === MAX_STEP_REPORTS) return false;
    this.steps.push(report);
    return true;
  }

  #readDevices(line: string): void {
    const [, name, description] = LISTED_DEVICE.exec(line) ?? USED_DEVICE.exec(line) ?? [];
    if (name && description && this.devices.size < MAX_DEVICES) {
      this.devices.set(detached(name), detached(description));
    }
    const holder = WEIGHTS.exec(line)?.[1];
    if (holder && this.holders.size < MAX_DEVICES) this.holders.add(detached(holder));
  }
}

/** What the log marks as information or debugging, after its timestamp. */
const ROUTINE = /^\d+\.\d\d\.\d{3}\.\d{3} [ID] /;
