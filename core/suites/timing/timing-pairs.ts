import type { TimingProblem } from '../../protocol/timing.ts';
import type { Noise } from '../../statistics/noise.ts';
import type { Direction } from '../../statistics/screening.ts';
import { ShiftEstimate } from '../../statistics/shift-estimate.ts';
import type { PairEvidence, TimingSample } from './evidence.ts';
import { isUnderWay, mayGainFromPair, nextStage, type SeriesStage } from './stages.ts';

/** A crash or hang of head alone is the change's fault once it has come this often in a row. */
export const DEATHS_TO_BLAME = 3;

/** One subject's pairs, and what they show. An op's case and a model's row are treated alike. */
export class PairSeries {
  readonly pairs: PairEvidence[] = [];
  /** From the pairs that gave two times. */
  readonly estimate: ShiftEstimate;
  stage: SeriesStage = { name: 'screening' };
  /** The device was hot or in other use around one of its pairs. */
  disturbed = false;

  constructor(known: Noise) {
    this.estimate = new ShiftEstimate(known);
  }

  /** `allot` gives the false-alarm rate that the next confirmation in a direction may use. */
  add(pair: PairEvidence, allot: (direction: Direction) => number): void {
    this.pairs.push(pair);
    if (!('time' in pair.base && 'time' in pair.head)) {
      this.stage = { name: 'troubled' };
      return;
    }
    if (this.stage.name === 'promoted') {
      const { direction } = this.stage;
      const from = this.estimate.bets.length;
      this.stage = { name: 'confirming', direction, from, alpha: allot(direction) };
    }
    const times = [pair.base.time.microseconds, pair.head.time.microseconds] as const;
    const turns = pair.turns?.length ? pair.turns : [times];
    this.estimate.add(turns.map(([base, head]) => Math.log(head / base)));
    this.stage = nextStage(this.stage, this.estimate);
  }

  get isOpen(): boolean {
    return isUnderWay(this.stage, this.estimate);
  }

  /** A second look at a cleared case is cheap only where one pair of processes takes many. */
  get wantsSparePair(): boolean {
    if (this.stage.name === 'cleared' && !this.pairs.at(-1)?.turns) return false;
    return mayGainFromPair(this.stage, this.estimate);
  }

  /** How many pairs in a row, up to the last, killed head and not base. */
  get headDeaths(): number {
    const spared = this.pairs.findLastIndex(
      ({ base, head }) => !isFatal(head) || !('time' in base),
    );
    return this.pairs.length - 1 - spared;
  }

  /** What kept head alone from giving a time in the last pair, where more time would tell more. */
  get unfinishedOnHead(): TimingProblem | null {
    const { base, head } = this.pairs.at(-1) ?? {};
    if (!base || !head || 'trouble' in base || 'time' in head) return null;
    return isFatal(head) || head.trouble.kind === 'too-slow' ? head.trouble : null;
  }
}

function isFatal(sample: TimingSample): boolean {
  return 'trouble' in sample && ['crashed', 'hung'].includes(sample.trouble.kind);
}
