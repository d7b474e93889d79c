import { median } from 'simple-statistics';
import * as z from 'zod';
import type { Execution } from '../../engine/process/execution.ts';
import { readWorkOfRun } from '../../ggml/timing-output.ts';
import { HarnessTranscript } from '../../harness/transcript.ts';
import type { SideName } from '../../protocol/job.ts';
import type { TimingProblem } from '../../protocol/timing.ts';
import { MAX_TURNS, type TimingSample } from './evidence.ts';
import type { OpCase } from './ledger.ts';
import { DECLINED, NO_ROW, troubleOfDeath } from './samples.ts';

const samplesSchema = z.object({
  type: z.literal('samples'),
  /** Among the script's cases. */
  index: z.int(),
  printed: z.string().max(10_000),
  /** How often each sample computed the graph. */
  runs: z.int().nonnegative(),
  nanoseconds: z.array(z.int().positive()).max(MAX_TURNS),
  busyNanoseconds: z.number().nonnegative(),
});
const reportSchema = z.discriminatedUnion('type', [
  samplesSchema,
  z.object({ type: z.literal('waiting') }),
]);

/** What one resident process gave for one case. */
export interface ResidentSample {
  sample: TimingSample;
  /** Microseconds for one run, in each turn. */
  turns: number[];
}

/** The harness says that it is waiting four times a second. */
const WAITS_A_SECOND = 4;
/** The partner's watchdog ends it before this many hang timeouts, even while it compiles. */
const MAX_TIMEOUTS = 8;

/** The output of one side's process under the harness's `time`. */
export class ResidentTranscript extends HarnessTranscript<z.infer<typeof reportSchema>> {
  /** In the order of the script, as far as the process got. */
  readonly samples: ResidentSample[] = [];
  readonly #side: SideName;
  readonly #cases: OpCase[];
  readonly #maxWaits: number;
  #waits = 0;
  #logged: string | null = null;

  constructor(side: SideName, cases: OpCase[], hangSeconds: number) {
    super(reportSchema);
    this.#side = side;
    this.#cases = cases;
    this.#maxWaits = Math.max(hangSeconds, 1) * WAITS_A_SECOND * MAX_TIMEOUTS;
  }

  protected take(report: z.infer<typeof reportSchema>): boolean {
    // Tested code can say that it waits too, and must not hold both processes forever.
    if (report.type === 'waiting') return ++this.#waits <= this.#maxWaits;
    const subject = this.#cases[report.index];
    if (!subject || report.index !== this.samples.length) return false;
    const name = subject.names[this.#side];
    // A place could stand for another case than the listing had there.
    const isMeant = subject.list === 'graph' || report.printed.includes(`${name}: `);
    const read = sampleIn(report, isMeant);
    this.samples.push(read);
    this.#waits = 0;
    const times = read.turns.map((time) => Number(time.toPrecision(5))).join(' ');
    const said = times ? `${report.runs} runs a turn, us/run: ${times}` : 'no time';
    this.#logged = `vklab: ${this.#side} ${name}: ${said}`;
    return true;
  }

  override forLog(line: string): string | null {
    const logged = this.#logged;
    this.#logged = null;
    return logged ?? super.forLog(line);
  }
}

function sampleIn(report: z.infer<typeof samplesSchema>, isMeant: boolean): ResidentSample {
  const { printed, runs, nanoseconds, busyNanoseconds } = report;
  const seconds = busyNanoseconds / 1e9;
  if (!isMeant || runs === 0 || nanoseconds.length === 0) {
    return { sample: { seconds, trouble: troubleIn(printed, isMeant) }, turns: [] };
  }
  const turns = nanoseconds.map((time) => time / runs / 1e3);
  const time = { microseconds: median(turns), work: readWorkOfRun(printed) };
  return { sample: { seconds, time }, turns };
}

function troubleIn(printed: string, isMeant: boolean): TimingProblem {
  if (isMeant && printed.includes('not supported')) return DECLINED;
  if (!printed.includes('failed to allocate')) return NO_ROW;
  return { kind: 'out-of-memory', detail: "Both sides' tensors do not fit the device at once." };
}

/** Why a process never reported the case that it was at. Null if it was stopped, or just ended. */
export function deathAtCase(
  transcript: ResidentTranscript,
  execution: Execution,
): ResidentSample | null {
  if (transcript.closed || execution.stoppedFor === 'budget') return null;
  const death = troubleOfDeath(execution);
  const trouble = { ...death, detail: transcript.problem ?? death.detail };
  return { sample: { seconds: execution.silentSeconds, trouble }, turns: [] };
}
