// Prints how well history finds a change of level in one case's nights, beside the usual rule of
// flagging a night that is 5% slower than the one before. The noise is synthetic.
import { simulateSeries } from '../support/series-simulation.ts';
import { randomness } from '../support/timing-simulation.ts';

const SERIES = 1000;
const NIGHTS = 60;
const CHANGE = 30;

const SCENES = {
  'no change': () => 1,
  'a 3% step': (n) => (n < CHANGE ? 1 : 1.03),
  'a 10% step': (n) => (n < CHANGE ? 1 : 1.1),
  'creep of 0.3% a night': (n) => 1.003 ** Math.max(n - CHANGE, 0),
};

const METHODS = {
  history: (night, noise, seed) =>
    simulateSeries({ nights: NIGHTS, night, noise, seed })
      .filter(({ ratio }) => ratio > 1)
      .map(({ on }) => on),
  '5% over the night before'(night, noise, seed) {
    const { normal } = randomness(seed);
    const values = Array.from({ length: NIGHTS }, (_, n) => night(n) * Math.exp(noise * normal()));
    return values.flatMap((value, n) => (value > 1.05 * values[n - 1] ? [n] : []));
  },
};

const rows = [];
for (const noise of [0.01, 0.04]) {
  for (const [scene, night] of Object.entries(SCENES)) {
    for (const [method, find] of Object.entries(METHODS)) {
      const finds = Array.from({ length: SERIES }, (_, seed) => find(night, noise, seed));
      const within = (nights) =>
        finds.filter((ons) => ons.some((on) => on >= CHANGE && on < CHANGE + nights)).length;
      rows.push({
        noise,
        scene,
        method,
        'that night': within(1),
        'in 5': within(5),
        'in 30': within(30),
      });
    }
  }
}
console.log(`Of ${SERIES} series, those flagged as slower from night ${CHANGE} on:`);
console.table(rows);
