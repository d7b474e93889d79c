import * as z from 'zod';
import { Transcript } from '../engine/process/transcript.ts';
import { readBackend } from '../ggml/test-output.ts';

const PREFIX = 'vklab-harness ';
const MAX_MESSAGE_LENGTH = 500;

/** What the harness reports under any command. */
const frameSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('device'), description: z.string().max(MAX_MESSAGE_LENGTH) }),
  z.object({ type: z.literal('problem'), message: z.string() }),
  z.object({ type: z.literal('end') }),
]);

export const isReport = (line: string): boolean => line.startsWith(PREFIX);

export function parseReport(line: string): unknown {
  try {
    return JSON.parse(line.slice(PREFIX.length));
  } catch {
    // A process that dies can leave half a line.
    return null;
  }
}

/**
 * The output of a process under the harness: its reports, and whatever ggml and the driver print.
 * The tested code can print reports too, so a subclass keeps only as many as it asked for.
 */
export abstract class HarnessTranscript<Report> extends Transcript {
  readonly #schema: z.ZodType<Report>;

  constructor(schema: z.ZodType<Report>, validates = false) {
    super(undefined, validates);
    this.#schema = schema;
  }

  /** Returns whether the report is progress, which holds the watchdog off. */
  protected abstract take(report: Report): boolean;

  override push(line: string, stream: 'stdout' | 'stderr'): boolean {
    // A script around the program may have dropped the harness, and then every case would run.
    if (this.description === null && readBackend(line)) this.problem = 'it was not loaded';
    if (this.isRefused) return false;
    // As on stderr, a line is kept for a diagnosis and is never taken for a result.
    if (stream === 'stderr' || !isReport(line)) return super.push(line, 'stderr');
    const json = parseReport(line);
    const report = this.#schema.safeParse(json);
    if (report.success) return this.take(report.data);
    const { data: frame } = frameSchema.safeParse(json);
    if (frame?.type === 'device') this.description = frame.description;
    if (frame?.type === 'problem') this.problem = frame.message.slice(0, MAX_MESSAGE_LENGTH);
    if (frame?.type === 'end') this.closed = true;
    return false;
  }

  override forLog(line: string): string | null {
    return isReport(line) || this.isRefused ? null : line;
  }
}
