import { describe, expect, it } from 'vitest';
import { simulateSeries } from '../../support/series-simulation.ts';

const seeds = Array.from({ length: 50 }, (_, seed) => seed);
const quiet = { noise: 0.002 };

it('finds a large step on its own night, once', () => {
  const found = simulateSeries({ nights: 30, night: (n) => (n < 10 ? 1 : 1.2), ...quiet });
  expect(found).toMatchObject([{ kind: 'step', on: 10, before: 9, after: 10 }]);
  expect(found[0].ratio).toBeCloseTo(1.2, 1);
});

it('finds a 3% step in 1% noise within five nights, and names a good night from before it', () => {
  const night = (n) => (n < 30 ? 1 : 1.03);
  const finds = seeds
    .map((seed) => simulateSeries({ nights: 35, night, seed }))
    .flatMap((found) => found.find(({ on, ratio }) => on >= 30 && ratio > 1) ?? []);
  expect(finds.length).toBeGreaterThan(40);
  expect(finds.filter(({ before }) => before < 30).length).toBeGreaterThan(0.9 * finds.length);
});

it('seldom proposes a step where there is none, even at five times the noise expected', () => {
  for (const [noise, mostPerNight] of [
    [0.01, 0.004],
    [0.05, 0.02],
  ]) {
    const found = seeds.flatMap((seed) =>
      simulateSeries({ nights: 60, night: () => 1, noise, seed }),
    );
    const settled = found.filter(({ on, ratio }) => on >= 10 && ratio > 1);
    expect(settled.length / (seeds.length * 50)).toBeLessThan(mostPerNight);
  }
});

it('takes one odd night of a few percent for noise', () => {
  expect(simulateSeries({ nights: 30, night: (n) => (n === 20 ? 1.04 : 1), ...quiet })).toEqual([]);
});

it('finds creep against the reference, and again when it has gone as far again', () => {
  const found = simulateSeries({ nights: 250, night: (n) => 1.0005 ** n, ...quiet });
  expect(found).toMatchObject([
    { kind: 'creep', before: null },
    { kind: 'creep', before: found[0].after },
  ]);
  expect(found[0].ratio).toBeCloseTo(1.05, 2);
});

it('sets a first night against the reference', () => {
  expect(simulateSeries({ nights: 9, night: () => 1.3, ...quiet })).toMatchObject([
    { kind: 'step', on: 0, before: null },
  ]);
});

it('reports a confirmed slowdown that the noise of nights would hide, once', () => {
  const night = (n) => ({ ratio: n < 3 ? 1 : 1.1, spread: 0.08, confirmed: n >= 3 });
  expect(simulateSeries({ nights: 8, night, ...quiet })).toMatchObject([
    { kind: 'step', on: 3, before: 2 },
  ]);
});

it('does not take a new reference for a change', () => {
  const night = (n) => (n < 10 ? { ratio: 0.7 } : { ratio: 1, reference: 'newer' });
  const found = simulateSeries({ nights: 20, night, ...quiet });
  expect(found.filter(({ on }) => on > 0)).toEqual([]);
});

it('places a step that came with a driver on the night of that driver', () => {
  const night = (n) => (n < 10 ? 1 : { ratio: 1.04, class: 'newer' });
  expect(simulateSeries({ nights: 20, night, ...quiet })).toMatchObject([{ before: 9, after: 10 }]);
});

it('calls it a recovery only when all of a slowdown is undone', () => {
  const night = (n) => [1, 1.4, 1.2, 1][Math.floor(n / 8)];
  const found = simulateSeries({ nights: 32, night, ...quiet });
  expect(found.map(({ on, recovered }) => [on, recovered])).toEqual([
    [8, false],
    [16, false],
    [24, true],
  ]);
});

describe('a change of the method of timing', () => {
  const found = (before, after, more = {}) =>
    simulateSeries({
      nights: 40,
      noise: 0.002,
      night: (n) =>
        n < 20
          ? { ratio: before(n), method: 'process' }
          : {
              ratio: after(n),
              method: 'resident',
              reference: n < 35 ? 'r' : (more.reference ?? 'r'),
            },
      ...more,
    }).map(({ on, ratio }) => [on, Number(ratio.toFixed(1))]);

  it("is no step in the reference's own time, and hides no later one", () => {
    const after = (n) => (n < 30 ? 130 : 156);
    expect(found(() => 100, after, { relative: false })).toEqual([[30, 1.2]]);
  });

  it('is no step in a slowdown that it measures otherwise, nor against the next reference', () => {
    const [before, after] = [(n) => (n < 10 ? 1 : 1.5), (n) => (n < 35 ? 1.3 : 1)];
    expect(found(before, after, { reference: 'next' })).toEqual([[10, 1.5]]);
  });

  it('hides no slowdown of the same night', () => {
    expect(
      found(
        () => 1,
        () => 1.2,
      ),
    ).toEqual([[20, 1.2]]);
  });
});
