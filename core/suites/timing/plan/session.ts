import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';
import type { Program, WatchOptions } from '../../../engine/process/launch.ts';
import { Session } from '../../../engine/session.ts';
import { ask, type Steps, type SuiteHost } from '../../../engine/steps.ts';
import type { HarnessTarget } from '../../../harness/launch.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { TimingProblem } from '../../../protocol/timing.ts';
import type { PairEvidence, TimingEvidence } from '../evidence.ts';
import { type OpCase, TimingLedger, type TimingSubject } from '../ledger.ts';
import type { TimingPolicy } from '../policy.ts';
import { type Measurement, tooSlow } from '../samples.ts';
import { TimingTranscript } from '../transcript.ts';

/** What the timing suite is run with. */
interface TimingHost extends SuiteHost {
  base: Program;
  /** By source: each model's path on the host, or why there is none. */
  models: Map<string, string | TimingProblem>;
}

interface Request extends Partial<WatchOptions> {
  args: string[];
  /** In place of `test-backend-ops`. */
  file?: string;
}

/** One run of a case may take this share of the budget, and always this long. */
const CASE_LIMIT = { share: 1 / 8, leastSeconds: 15 };
/** Starting a process may take this long, which is no fault of its first case. */
const START_SECONDS = 5;

/** The state of one run of the plan. */
export class TimingSession extends Session<TimingPolicy, TimingEvidence, TimingLedger> {
  readonly host: TimingHost;
  /** Where each side's program has each case, which is how the harness is told of it. */
  readonly places: Record<'perf' | 'test', Record<SideName, Map<string, number>>> = {
    perf: { base: new Map(), head: new Map() },
    test: { base: new Map(), head: new Map() },
  };
  /** From the traces. It grows with the size of a case. */
  readonly costs = new Map<string, number>();
  /** Perf cases that went wrong in a resident pair. */
  readonly timedAlone = new Set<string>();
  /** Other cases in which head outlasted `caseLimitSeconds`. They get the whole hang timeout. */
  readonly slowOnHead = new Set<string>();
  /** With more than one subject, none may use the budget up. */
  caseLimitSeconds = Number.POSITIVE_INFINITY;
  /** The part of `spent` that went to pairs which the job could have ended without. */
  spentOnSpares = 0;
  readonly #setAside = new Map<string, PairEvidence>();
  readonly #random: ReturnType<typeof mersenne>;

  constructor(policy: TimingPolicy, host: TimingHost) {
    super(policy, new TimingLedger(policy));
    this.host = host;
    this.#random = mersenne(policy.seed ^ (policy.slice ?? 0));
  }

  shareBudgetAmong(subjects: TimingSubject[]): void {
    if (subjects.length < 2) return;
    this.caseLimitSeconds = Math.max(CASE_LIMIT.share * this.budget, CASE_LIMIT.leastSeconds);
  }

  *recordPair(pair: PairEvidence): Steps {
    this.#setAside.delete(pair.subject);
    yield* this.record(pair);
  }

  /** Keeps a pair that went wrong, in case the budget ends before a better one. */
  setAside(pair: PairEvidence): void {
    if (!this.#setAside.has(pair.subject)) this.#setAside.set(pair.subject, pair);
  }

  /** The budget ended in a subject, after this long. One that took much of it is owed a row. */
  noteCutShort({ name }: TimingSubject, first: SideName, seconds: number): void {
    if (seconds < Math.max(CASE_LIMIT.share * this.budget, START_SECONDS)) return;
    const slow = tooSlow(seconds);
    this.setAside({ type: 'pair', subject: name, first, base: slow, head: slow });
  }

  /** Earlier times of a subject stand, unless head alone went wrong since. */
  *recordSetAside(): Steps {
    for (const pair of this.#setAside.values()) {
      if ('time' in pair.base || !this.ledger.series.has(pair.subject)) yield* this.record(pair);
    }
  }

  /** The side that goes first. */
  tossCoin(): SideName {
    return uniformInt(this.#random, 0, 1) === 0 ? 'base' : 'head';
  }

  isResident(subject: TimingSubject): subject is OpCase {
    const { harnessProblem } = this.ledger;
    return subject.kind === 'op' && harnessProblem === null && !this.timedAlone.has(subject.name);
  }

  /** `perf` runs only its own list. */
  canTime(subject: TimingSubject): boolean {
    return subject.kind === 'model' || subject.list === 'perf' || this.isResident(subject);
  }

  /** A graph is in no list, and has none. */
  placeOf({ list, names }: OpCase, side: SideName): number | undefined {
    return list === 'graph' ? undefined : this.places[list][side].get(names[side]);
  }

  targetOf(side: SideName): HarnessTarget {
    return { side, program: this.host[side], backend: this.expected(side).backend ?? '' };
  }

  /** The device that a side must use, as far as that is known yet. */
  expected(side: SideName): { backend: string | null; device: string | null } {
    const { backend, deviceName } = this.host[side];
    const found = this.ledger.programs[side];
    return {
      backend: found?.backend ?? backend ?? null,
      device: found?.device ?? deviceName?.trim() ?? null,
    };
  }

  *run(side: SideName, request: Request): Steps<Measurement> {
    const transcript = new TimingTranscript();
    const execution = yield* ask('run', {
      side,
      env: {},
      listOnly: false,
      hangSeconds: this.policy.hangTimeoutSeconds,
      limitSeconds: this.secondsLeft,
      activity: this.activity,
      ...request,
      file: request.file ?? this.host[side].file,
      transcript,
    });
    this.spent += execution.seconds;
    return { ...execution, transcript };
  }
}
