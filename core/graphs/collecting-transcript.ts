import type * as z from 'zod';
import { HarnessTranscript } from '../harness/transcript.ts';

/** Keeps the first reports of one kind. */
export class CollectingTranscript<Report> extends HarnessTranscript<Report> {
  readonly reports: Report[] = [];
  readonly #limit: number;

  constructor(schema: z.ZodType<Report>, limit: number) {
    super(schema);
    this.#limit = limit;
  }

  protected take(report: Report): boolean {
    return this.reports.length < this.#limit && this.reports.push(report) > 0;
  }
}
