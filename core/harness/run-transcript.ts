import stripAnsi from 'strip-ansi';
import * as z from 'zod';
import { readResult } from '../ggml/test-output.ts';
import { type WrongElements, wrongElementsSchema } from '../protocol/replay.ts';
import { HarnessTranscript } from './transcript.ts';

const reportSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('inputs'), areSeeded: z.boolean() }),
  z.object({ type: z.literal('start'), place: z.int() }),
  z.object({
    type: z.literal('result'),
    place: z.int(),
    printed: z.string(),
    microseconds: z.number(),
    wrong: wrongElementsSchema.optional(),
  }),
]);

export interface FastResult {
  /** The program's own. Anything but a plain pass or refusal counts as `failed`. */
  verdict: 'passed' | 'unsupported' | 'failed';
  seconds: number;
  /** What the program said of a failure. */
  remarks: string;
  wrong?: WrongElements;
}

/** Failures beyond this many keep no picture. */
const MAX_DETAILED_FAILURES = 500;

/** The output of the harness's `run`. Cases are known by their places in the listing. */
export class RunTranscript extends HarnessTranscript<z.infer<typeof reportSchema>> {
  readonly finished = new Map<number, FastResult>();
  readonly underway = new Set<number>();
  areInputsSeeded = false;
  readonly #wanted: Map<number, string>;
  #failures = 0;
  #printed: string | null = null;

  constructor(wanted: Map<number, string>) {
    super(reportSchema);
    this.#wanted = wanted;
  }

  protected take(report: z.infer<typeof reportSchema>): boolean {
    if (report.type === 'inputs') {
      this.areInputsSeeded = report.areSeeded;
      return false;
    }
    const name = this.#wanted.get(report.place);
    if (name === undefined || this.finished.has(report.place)) return false;
    if (report.type === 'start') {
      this.underway.add(report.place);
      return false;
    }
    const { place, printed, microseconds, wrong } = report;
    const line = readResult(stripAnsi(printed).trimEnd());
    const said = line?.name === name ? line.verdict : null;
    const verdict = said === 'passed' || said === 'unsupported' ? said : 'failed';
    const isDetailed = verdict === 'failed' && ++this.#failures <= MAX_DETAILED_FAILURES;
    const details = isDetailed ? { remarks: line?.remarks ?? '', wrong } : { remarks: '' };
    this.underway.delete(place);
    this.finished.set(place, { verdict, seconds: microseconds / 1e6, ...details });
    this.results.push({ name, verdict, lines: [] });
    this.#printed = printed.trimEnd();
    return true;
  }

  /** The log has each case's line as the program would have printed it. */
  override forLog(line: string): string | null {
    const printed = this.#printed;
    this.#printed = null;
    return printed ?? super.forLog(line);
  }
}
