import type { FailureKind } from '../diagnosis/finding.ts';
import type { Environment } from '../protocol/build-and-environment.ts';
import type { CaseState } from '../protocol/case-states.ts';
import type { HistoryPoint, Measure, Track } from '../protocol/history.ts';
import type { Change, SideRecord } from '../protocol/result.ts';

/** A track's night, with what is needed to run its commit again. */
export interface TrackNight extends HistoryPoint {
  tree: string;
  /** Head's. */
  environment: Environment;
}

/** A case that newly fails, crashes, hangs or flakes, or that lost support. */
export interface WorseCase {
  name: string;
  /** `absent` for a new case, and `not-run` for one whose past is unknown. */
  before: CaseState;
  now: CaseState;
  kind: FailureKind | null;
  /** How tonight's job judged it. */
  change: Change | null;
  head: SideRecord;
  /** Tonight's. If base goes wrong too where it once did not, the code is not to blame. */
  base: SideRecord | null;
  /** The job of the last night that ran it, among `landmarks`. Null on a track's first night. */
  lastGood: string | null;
  /** It flaked on one of the track's recent nights. */
  flakedLately: boolean;
}

/** A case that passes again, or that went wrong and is gone (`absent`). */
export interface BetterCase {
  name: string;
  /** One pass after `flaky` proves little. */
  before: CaseState;
  now: CaseState;
}

/** An unconfirmed change in a series. `lastGood` and `firstBad` are keys of `landmarks`. */
export interface SuspectedShift {
  kind: 'step' | 'creep';
  /** The new level over the old. */
  ratio: number;
  /** Null where the old level is that of the reference, which is the job's base. */
  lastGood: string | null;
  firstBad: string;
}

export interface SuspectedSlowdown extends SuspectedShift {
  name: string;
  subject: 'op' | 'model';
}

/** How one night's job differs from what its track knew. Nothing here is confirmed. */
export interface NightlyDiff extends Track {
  repository: string;
  suite: string;
  tonight: TrackNight;
  /** The last night on which this suite computed anything here. */
  previous: TrackNight | null;
  /** Every night that is named below, by its job's id. */
  landmarks: Record<string, TrackNight>;
  /** `baseToo` means that a commit which used to build no longer does. */
  build: { now: 'broken'; baseToo: boolean } | { now: 'mended' } | null;
  worse: WorseCase[];
  better: BetterCase[];
  /** Cases that were not passing and now go by another name: the new name, by the old. */
  renamed: Record<string, string>;
  /** Slower against the reference. */
  slower: SuspectedSlowdown[];
  /** The reference itself got slower as the environment changed, so no commit is to blame. */
  slowerDevice: SuspectedSlowdown[];
  /** Cases that were in `slower` on an earlier night, and are back at their old level. */
  recovered: string[];
  /** Likewise for `slowerDevice`. */
  recoveredDevice: string[];
  measures: (SuspectedShift & { measure: Measure })[];
}
