import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CommitGraph } from '../../../core/history/bisection/commit-graph.ts';
import { MAX_TRIALS, nextBisectStep } from '../../../core/history/bisection/next-trial.ts';
import { casesOf } from '../../support/script.js';
import { matmuls } from '../../support/timing-simulation.ts';
import { bisect, node, straight } from './bisecting.ts';

const SHADERS = 'src/ggml-vulkan/vulkan-shaders';
const [SCALE] = casesOf('SCALE', 1).map(({ name }) => name);
const [MATMUL] = matmuls(1);
const FAILS = [{ kind: 'failure', name: SCALE, size: 1 }];

const forAll = (arbitrary, check, numRuns = 30) =>
  fc.assert(fc.property(arbitrary, fc.nat(2 ** 30), check), { seed: 6, numRuns });

/** A number of commits, and that many of them, which may be the same. */
const spans = (culprits = 1, most = 200) =>
  fc.integer({ min: 1, max: most }).chain((last) => {
    const among = fc.integer({ min: 1, max: last });
    return fc.tuple(fc.constant(last), ...Array(culprits).fill(among));
  });

const commit = (id) => ({ kind: 'commit', id: `${id}` });
const none = (why) => [[{ kind: 'none', why }]];
const scale = (behaviour) => ({ cases: [{ name: SCALE, ...behaviour }, ...casesOf('ADD', 2)] });
const brokenFrom =
  (culprit, behaviour = { does: 'fail' }) =>
  (id) =>
    scale(Number(id) >= culprit ? behaviour : {});

/** An answer may fall short of the culprit, and may never rule it out. */
function expectNotWrong([answer], culprit) {
  if (answer.kind === 'commit') expect(answer).toEqual(commit(culprit));
  if (answer.kind !== 'range') return;
  expect(Number(answer.good)).toBeLessThan(culprit);
  expect(Number(answer.bad)).toBeGreaterThanOrEqual(culprit);
}

describe('a failure', () => {
  test.each([
    ['fail', 'failure'],
    ['crash', 'failure'],
    ['hang', 'failure'],
    ['unsupported', 'lost-support'],
  ])('that makes a case %s is found in log n builds, and confirmed', (does, kind) => {
    const check = ([last, culprit], seed) => {
      const { answers, trials, builds } = bisect({
        nodes: straight(last),
        complaints: [{ kind, name: SCALE, size: 1 }],
        programAt: brokenFrom(culprit, { does }),
        seed,
      });
      expect(answers).toEqual([[commit(culprit)]]);
      expect(builds).toBeLessThanOrEqual(Math.ceil(Math.log2(last)));
      expect(trials).toContainEqual(
        expect.objectContaining({ base: `${culprit - 1}`, head: `${culprit}` }),
      );
    };
    forAll(spans(), check, 15);
  });

  test('is searched with no other case', () => {
    const cases = (id) => casesOf('SCALE', 9, (n) => (n === 0 && id >= 3 ? { does: 'fail' } : {}));
    const programAt = (id) => ({ cases: cases(Number(id)) });
    const { trials } = bisect({ nodes: straight(8), complaints: FAILS, programAt });
    const runs = trials.flatMap(({ evidence }) => evidence.filter(({ type }) => type === 'trials'));
    const passed = new Set(runs.map((run) => run.passed));
    expect(passed).toEqual(new Set(['0', '']));
  });

  test('is followed through a rename, and back to before its case was written', () => {
    const programAt = (id) => {
      const name = id < 12 ? 'SCALE(type=f32,n=0)' : 'SCALE(type=f32,n=0,bias=1)';
      const own = id < 6 ? [] : [{ name, ...(id >= 9 && { does: 'fail' }) }];
      return { cases: [...own, ...casesOf('ADD', 1)] };
    };
    const complaints = [{ kind: 'failure', name: 'SCALE(type=f32,n=0,bias=1)', size: 1 }];
    expect(bisect({ nodes: straight(20), complaints, programAt }).answers).toEqual([[commit(9)]]);
  });

  test('that needs a neighbour is found among its neighbours', () => {
    const [first] = casesOf('ADD', 1);
    const programAt = (id) => ({
      cases: [first, { name: SCALE, ...(id >= 5 && { does: 'fail', after: first.name }) }],
    });
    const scene = { nodes: straight(9), complaints: FAILS, programAt };
    expect(bisect(scene).answers).toEqual(none('bad-passes'));
    expect(bisect({ ...scene, neighbours: true }).answers).toEqual([[commit(5)]]);
  });

  test('of the build, or of the program as it starts, has a culprit too', () => {
    const search = (kind, programAt) =>
      bisect({ nodes: straight(9), complaints: [{ kind, name: '', size: 1 }], programAt }).answers;
    expect(search('build', (id) => (id < 4 ? scale({}) : null))).toEqual([[commit(4)]]);
    expect(search('failure', (id) => ({ ...scale({}), atStart: +(id >= 7) }))).toEqual([
      [commit(7)],
    ]);
  });
});

test('a failure that comes and goes is found, even over an old flake, and never misplaced', () => {
  let found = 0;
  const rates = fc.constantFrom([0, 0.15], [0, 0.3], [0, 0.7], [0.03, 0.6]);
  forAll(fc.tuple(spans(1, 30), rates), ([[last, culprit], [before, after]], seed) => {
    const [answer] = bisect({
      nodes: straight(last),
      complaints: [{ kind: 'intermittent', name: SCALE, size: after }],
      programAt: (id) => scale({ does: 'fail', rate: id < culprit ? before : after }),
      seed,
    }).answers;
    expectNotWrong(answer, culprit);
    found += Number(answer[0].kind === 'commit');
  });
  expect(found).toBeGreaterThanOrEqual(27);
});

describe('a slowdown', () => {
  const slowdown = (last, ratioAt, seed, noise = 0.01) =>
    bisect({
      nodes: straight(last),
      complaints: [{ kind: 'slowdown', name: MATMUL, size: ratioAt(last) }],
      programAt: (id) => ({ [MATMUL]: ratioAt(Number(id)) }),
      seed,
      noise,
    }).answers[0];

  test('is found through the noise', () => {
    forAll(fc.tuple(spans(), fc.constantFrom(1.08, 1.3, 15)), ([[last, culprit], ratio], seed) => {
      expect(slowdown(last, (id) => (id < culprit ? 1 : ratio), seed)).toEqual([commit(culprit)]);
    });
  });

  test('that the noise all but hides is never misplaced', () => {
    forAll(spans(), ([last, culprit], seed) => {
      expectNotWrong(
        slowdown(last, (id) => (id < culprit ? 1 : 1.06), seed, 0.04),
        culprit,
      );
    });
  });

  test('that two commits share names both', () => {
    forAll(spans(2), ([last, one, other], seed) => {
      const answer = slowdown(last, (id) => (id < one ? 1 : 1.2) * (id < other ? 1 : 1.5), seed);
      expect(new Set(answer.map(({ id }) => Number(id)))).toEqual(new Set([one, other]));
    });
  });

  test('that crept in is a range', () => {
    expect(slowdown(40, (id) => 1.003 ** id, 1)).toEqual([
      { kind: 'range', good: '0', bad: '40', why: 'unconfirmed' },
    ]);
  });
});

describe('commits that do not build', () => {
  const withGaps = (last, culprit, isUnbuilt) =>
    bisect({
      nodes: straight(last),
      complaints: FAILS,
      programAt: (id) => (isUnbuilt(Number(id)) ? null : brokenFrom(culprit)(id)),
    });

  test('are stepped over, and leave the smallest range where they hide the culprit', () => {
    const check = ([last, culprit, ...unbuilt]) => {
      const isUnbuilt = (id) => id < last && unbuilt.includes(id);
      let [good, bad] = [culprit - 1, culprit];
      while (isUnbuilt(good)) good--;
      while (isUnbuilt(bad)) bad++;
      const range = { kind: 'range', good: `${good}`, bad: `${bad}`, why: 'skipped' };
      const expected = bad - good === 1 ? commit(culprit) : range;
      expect(withGaps(last, culprit, isUnbuilt).answers).toEqual([[expected]]);
    };
    forAll(spans(7, 20), check, 60);
  });

  test('are not tried one by one when there are hundreds in a row', () => {
    const isUnbuilt = (id) => id > 200 && id < 800;
    const outside = withGaps(1000, 900, isUnbuilt);
    const inside = withGaps(1000, 500, isUnbuilt);
    expect(outside.answers).toEqual([[commit(900)]]);
    expect(inside.answers).toEqual([[{ kind: 'range', good: '200', bad: '800', why: 'skipped' }]]);
    expect(Math.max(outside.builds, inside.builds)).toBeLessThan(32);
  });
});

describe('the files of a commit', () => {
  const withShaderAt = (relevant, last, culprit) => {
    const elsewhere = ['README.md', 'src/ggml-cuda/scale.cu', `${SHADERS}/rope_neox.comp`];
    const filesOf = (n) => [n === relevant ? `${SHADERS}/scale.comp` : elsewhere[n % 3]];
    return bisect({
      nodes: straight(last, filesOf),
      complaints: FAILS,
      programAt: brokenFrom(culprit),
    });
  };

  test("lead straight to the one that touched the op's shader", () => {
    forAll(spans(1, 100), ([last, culprit]) => {
      expect(withShaderAt(culprit, last, culprit).builds).toBeLessThanOrEqual(2);
    });
  });

  test('cost at most three builds when they mislead', () => {
    forAll(spans(2, 100), ([last, relevant, culprit]) => {
      const { answers, builds } = withShaderAt(relevant, last, culprit);
      expect(answers).toEqual([[commit(culprit)]]);
      expect(builds).toBeLessThanOrEqual(Math.ceil(Math.log2(last)) + 3);
    });
  });
});

describe('merges', () => {
  /** Each commit is on one of the three before it, or merges two of them. The last has them all. */
  const histories = fc
    .array(fc.uniqueArray(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 2 }), {
      minLength: 2,
      maxLength: 40,
      size: 'max',
    })
    .map((steps) => [
      node(0, []),
      ...steps.map((back, n) =>
        node(n + 1, [...new Set(back.map((it) => Math.max(n + 1 - it, 0)))]),
      ),
    ]);

  const ancestorsOf = (nodes, id) => {
    const found = new Set([id]);
    for (const each of found) for (const parent of nodes[each].parents) found.add(parent);
    return found;
  };

  test('are followed into the branch that brought the culprit', () => {
    const check = (nodes, choice) => {
      const reached = [...ancestorsOf(nodes, nodes.at(-1).id)].filter((id) => id !== '0');
      const culprit = reached[choice % reached.length];
      const programAt = (id) => scale(ancestorsOf(nodes, id).has(culprit) ? { does: 'fail' } : {});
      expect(bisect({ nodes, complaints: FAILS, programAt }).answers).toEqual([[commit(culprit)]]);
    };
    forAll(histories, check, 60);
  });

  test('are to blame themselves when both parents are sound', () => {
    const nodes = [node(0, []), node(1, [0]), node(2, [0]), node(3, [1, 2]), node(4, [3])];
    const { answers } = bisect({ nodes, complaints: FAILS, programAt: brokenFrom(3) });
    expect(answers).toEqual([[commit(3)]]);
  });

  test('lead from a good commit on a branch to the bad one', () => {
    const nodes = [node(0, []), node(2, []), node(1, [0]), node(3, [1, 2]), node(4, [3])];
    expect(new CommitGraph(nodes).line('2', '4')).toEqual(['2', '3', '4']);
  });
});

describe('several causes', () => {
  test('are each found, in two ops and within one family', () => {
    const check = ([last, ...culprits]) => {
      const all = [...casesOf('SCALE', 40), ...casesOf('ADD', 2)];
      // The one case of the third culprit is no witness of its family.
      const culpritOf = (n) => (n >= 40 ? culprits[0] : culprits[n === 25 ? 2 : 1]);
      const { answers } = bisect({
        nodes: straight(last),
        complaints: all.map(({ name }) => ({ kind: 'failure', name, size: 1 })),
        programAt: (id) => ({
          cases: [
            ...all.map((it, n) => ({ ...it, ...(id >= culpritOf(n) && { does: 'fail' }) })),
            ...casesOf('ROLL', 1),
          ],
        }),
      });
      expect(answers).toEqual(all.map((_, n) => [commit(culpritOf(n))]));
    };
    forAll(spans(3, 60), check, 10);
  });

  test('of one family cost no more trials than one case, and few of its cases run', () => {
    const all = casesOf('SCALE', 50);
    const { trials } = bisect({
      nodes: straight(32),
      complaints: all.map(({ name }) => ({ kind: 'failure', name, size: 1 })),
      programAt: (id) => ({
        cases: [
          ...all.map((it) => ({ ...it, ...(id >= 21 && { does: 'fail' }) })),
          ...casesOf('ROLL', 1),
        ],
      }),
    });
    expect(trials.map(({ names }) => names.length)).toEqual([50, 4, 4, 4, 4, 4, 50]);
  });

  test('that another target has found are tried first, and not taken on trust', () => {
    const scene = { nodes: straight(64), complaints: FAILS, programAt: brokenFrom(37) };
    const purposes = bisect({ ...scene, suspects: ['37'] }).trials.map(({ purpose }) => purpose);
    expect(purposes).toEqual(['check', 'confirm']);
    expect(bisect({ ...scene, suspects: ['12', '50', '99'] }).answers).toEqual([[commit(37)]]);
  });
});

describe('no commit is blamed', () => {
  const answersOf = (programAt, last = 9) =>
    bisect({ nodes: straight(last), complaints: FAILS, programAt }).answers;

  test('when the good one fails, does not build, or is the bad one', () => {
    expect(answersOf(brokenFrom(0))).toEqual(none('good-fails'));
    expect(answersOf(brokenFrom(0), 0)).toEqual(none('good-fails'));
    expect(answersOf((id) => (id === '0' ? null : brokenFrom(5)(id)))).toEqual(
      none('good-unbuilt'),
    );
  });

  test('when the bad one passes', () => {
    expect(answersOf(brokenFrom(10))).toEqual(none('bad-passes'));
  });

  test('for a flake that was always there', () => {
    forAll(
      fc.constantFrom(0.1, 0.5),
      (rate, seed) => {
        const complaints = [{ kind: 'intermittent', name: SCALE, size: rate }];
        const programAt = () => scale({ does: 'fail', rate });
        const [[answer]] = bisect({ nodes: straight(9), complaints, programAt, seed }).answers;
        expect(answer.kind).toBe('none');
      },
      15,
    );
  });
});

test('whatever its trials show, a bisection ends, and blames only what it confirmed', () => {
  const signs = fc.constantFrom('worse', 'suspect', 'fine', 'base-too', 'unclear');
  const stream = fc.infiniteStream(fc.record({ sign: signs, size: fc.constantFrom(0.1, 1, 2) }));
  const kinds = fc.constantFrom('failure', 'intermittent', 'slowdown');
  const check = ([[last], kind, readings]) => {
    const complaints = [{ kind, name: SCALE, size: 1 }];
    const graph = new CommitGraph(straight(last));
    const question = { graph, good: '0', bad: `${last}`, complaints, suspects: [] };
    const trials = [];
    let next = nextBisectStep(question, trials);
    while ('trial' in next) {
      expect(trials.length).toBeLessThan(MAX_TRIALS);
      const reading = trials.length === 0 ? { sign: 'worse', size: 2 } : readings.next().value;
      trials.push({ ...next.trial, readings: { [SCALE]: reading }, unbuilt: [], fault: null });
      next = nextBisectStep(question, trials);
    }
    const confirmed = trials.filter(
      (it) => it.readings[SCALE].sign === 'worse' && it.head - it.base === 1,
    );
    for (const { id } of [...next.answers.values()].flat().filter((it) => it.kind === 'commit')) {
      expect(confirmed.map(({ head }) => head)).toContain(id);
    }
  };
  forAll(fc.tuple(spans(0, 50), kinds, stream), check, 200);
});
