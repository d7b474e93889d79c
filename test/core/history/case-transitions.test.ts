import fc from 'fast-check';
import { expect, it } from 'vitest';
import { caseTimelineOf, stateOn } from '../../../core/history/case-timeline.ts';
import { applyNight } from '../../../core/history/case-transitions.ts';
import { stateAt } from '../../../core/protocol/case-states.ts';

const NAMES = ['ADD(n=1)', 'ADD(n=2)', 'MUL(n=1)'];
const state = fc.constantFrom('passed', 'failed', 'flaky', 'unsupported', 'not-run', 'absent');
const nights = fc.array(fc.tuple(state, state, state), { minLength: 1, maxLength: 12 });

function record(given) {
  let known = { names: NAMES, states: new Uint8Array() };
  const points = given.map((states, id) => {
    const listed = NAMES.map((name, n) => [name, states[n]]).filter(([, it]) => it !== 'absent');
    const night = applyNight(known, { states: new Map(listed), complete: true });
    known = night;
    return {
      id,
      notRun: night.notRun,
      transitions: night.transitions.map((it) => ({ ...it, pointId: id })),
    };
  });
  return {
    points,
    states: known.states,
    transitions: points.flatMap(({ transitions }) => transitions),
  };
}

it('gives back every night from the last states and the turns alone', () => {
  const property = fc.property(nights, (given) => {
    const { points, states, transitions } = record(given);
    const trails = NAMES.map((_, n) => caseTimelineOf(n, stateAt(states, n), transitions));
    expect(points.map((point) => trails.map((trail) => stateOn(trail, point)))).toEqual(given);
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});

it('stores nothing for a case that stays as it was', () => {
  const night = ['passed', 'failed', 'unsupported'];
  const { points } = record([night, night, ['not-run', 'not-run', 'not-run'], night]);
  expect(points.map(({ transitions }) => transitions.length)).toEqual([2, 0, 0, 0]);
});
