// What pairs of timed runs say about one side's cost.
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { geometricMean, quantile } from 'simple-statistics';

/** Resampling fewer would show an interval that is too narrow. */
const FEWEST_FOR_AN_INTERVAL = 10;

const added = (ratio) => `${(100 * (ratio - 1)).toFixed(2)}%`;

/** Of the geometric mean, by resampling the pairs. */
function intervalOf(ratios) {
  const random = xoroshiro128plus(1);
  const resample = () => ratios.map(() => ratios[uniformInt(random, 0, ratios.length - 1)]);
  const means = Array.from({ length: 10_000 }, () => geometricMean(resample()));
  return quantile(means, [0.025, 0.975]);
}

export function describeRatios(subject, ratios) {
  const spread =
    ratios.length < FEWEST_FOR_AN_INTERVAL
      ? `by pair: ${ratios.map(added).join(', ')}`
      : `95% interval ${intervalOf(ratios).map(added).join(' to ')}, over ${ratios.length} pairs`;
  return `${subject} adds ${added(geometricMean(ratios))} (${spread})`;
}
