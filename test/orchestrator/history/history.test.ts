import { expect, test } from 'vitest';
import { generateHistory } from '../../support/generated-history.ts';
import { casesOf } from '../../support/script.js';
import { matmuls } from '../../support/timing-simulation.ts';
import { commitOf, startHistoryLab } from './history-lab.ts';

const FIVE = 'ADD(type=f32,n=5)';
const adds = (does?, rest = {}) => casesOf('ADD', 8, (n) => (n === 5 ? { does, ...rest } : {}));
const onNight = (night) => ({ runId: `run-${night}`, commit: commitOf(night) });

test('a failure is news once, and keeps its first bad and last good commits', async () => {
  const { ops, ask, lab } = await startHistoryLab();
  expect((await ask('health')).body).toEqual({ nights: [], tracks: [] });
  expect(await ops(1, adds())).toMatchObject({ previous: null, worse: [], build: null });
  await ops(2, adds());
  await ops(3, adds(), { policy: { selection: { params: 'n=1' } } });
  const news = await ops(4, adds('fail'), { driver: '2' });
  expect(news.worse).toMatchObject([
    { name: FIVE, before: 'passed', now: 'failed', change: 'regressed', lastGood: 'gpu-ops-2' },
  ]);
  expect(news.landmarks['gpu-ops-2'].environment).toEqual({ 'driver.version': '1' });
  expect(await ops(4, adds('fail'))).toBeNull();
  expect((await ops(5, adds('fail'), { driver: '2' })).worse).toEqual([]);
  expect(await lab.sql('SELECT now FROM "Turn"')).toEqual([{ now: 'failed' }]);

  const outcomes = { state: 'failed', firstBad: onNight(4), lastGood: onNight(2), flakeRate: 0 };
  const states = ['passed', 'passed', 'not-run', 'failed', 'failed'];
  const marks = [{ runId: 'run-4', kind: 'driver', from: 'GPU 1', to: 'GPU 2' }];
  expect((await ask('case', { name: FIVE })).body.tracks).toMatchObject([
    { target: 'gpu', marks, outcomes: { ...outcomes, states }, timing: null },
  ]);
  const [lastNight] = (await ask('case', { name: FIVE, nights: 1 })).body.tracks;
  expect(lastNight.outcomes).toMatchObject({ ...outcomes, states: ['failed'] });
  expect((await ask('health', { nights: 2 })).body.tracks[0].health).toMatchObject([
    { verdict: 'regression', passed: 7, failing: 1, worse: 1 },
    { verdict: 'pass', passed: 7, failing: 1, worse: 0 },
  ]);
  expect((await ops(6, adds())).better).toEqual([{ name: FIVE, before: 'failed', now: 'passed' }]);
});

test('each target goes by its own nights, through an absence and a broken build', async () => {
  const { ops, ask } = await startHistoryLab();
  const away = { target: 'away' };
  await Promise.all([ops(1, adds()), ops(1, adds().toReversed(), away)]);
  const failure = { kind: 'build-failure', summary: 'No.', advice: [], lines: [] };
  expect((await ops(2, adds(), { build: { failure } })).build).toEqual({
    now: 'broken',
    baseToo: false,
  });
  expect((await ops(3, adds(), { build: { failure } })).build).toBeNull();
  expect(await ops(4, adds('crash'))).toMatchObject({
    build: { now: 'mended' },
    previous: onNight(1),
  });
  expect((await ops(5, adds('crash'), away)).worse).toMatchObject([
    { name: FIVE, lastGood: 'away-ops-1' },
  ]);
  const { tracks } = (await ask('case', { name: FIVE })).body;
  expect(tracks.map(({ outcomes }) => outcomes.states)).toEqual([
    ['passed', null, null, null, 'crashed'],
    ['passed', null, null, 'crashed', null],
  ]);
});

test('a case keeps its past under a new name, and is not news again', async () => {
  const { ops, ask } = await startHistoryLab();
  await ops(1, adds());
  await ops(2, adds('fail'));
  const renamed = adds('fail').map((it) => ({ ...it, name: it.name.replace(')', ',v=0)') }));
  const name = renamed[5].name;
  expect(await ops(3, renamed)).toMatchObject({ worse: [], better: [], renamed: { [FIVE]: name } });
  expect((await ask('case', { name })).body.tracks[0].outcomes).toMatchObject({
    states: ['passed', 'failed', 'failed'],
    firstBad: onNight(2),
  });
});

test('a failure is news when base shares it, unless it was there from the first night', async () => {
  const { ops } = await startHistoryLab();
  expect((await ops(1, adds('fail'))).worse).toEqual([]);
  await ops(2, adds());
  expect((await ops(3, adds('fail'), { baseCases: adds('fail') })).worse).toMatchObject([
    { name: FIVE, change: 'pre-existing', base: { outcome: 'failed' } },
  ]);
});

test('flakes are counted, and support is told by op and type with what changed', async () => {
  const { ops, ask } = await startHistoryLab();
  const muls = (unsupported) =>
    casesOf('MUL', 4, (n) => (unsupported(n) ? { does: 'unsupported' } : {}));
  const flaky = adds('fail', { rate: 0.4 });
  for (let night = 1; night <= 8; night++) {
    await ops(night, [...flaky, ...muls((n) => (night < 7 ? n === 0 : n > 1))]);
  }
  const { states, flakeRate } = (await ask('case', { name: FIVE })).body.tracks[0].outcomes;
  const flakes = states.filter((state) => state === 'flaky').length;
  expect(flakes).toBeGreaterThan(0);
  expect(flakeRate).toBe(flakes / 8);
  expect((await ask('flaky')).body.cases).toMatchObject([
    { name: FIVE, flakes, nights: 8, outcome: 'failed' },
  ]);

  const cells = [{ passed: 2, failing: 0, unsupported: 2 }];
  const changes = [{ point: onNight(7), op: 'MUL', types: 'f32', gained: 1, lost: 2 }];
  expect((await ask('support')).body).toMatchObject({
    rows: [{ name: 'ADD' }, { name: 'MUL', cells }],
    changes,
  });
  expect((await ask('support', { op: 'MUL' })).body).toMatchObject({
    rows: [{ name: 'f32', cells }],
    changes,
  });
});

test('a slowdown is told apart from a driver that slows the reference too', async () => {
  const { timing, ask } = await startHistoryLab();
  const cases = matmuls(3);
  const [name] = cases;
  const times = (ratio, device) => (it, side) =>
    device * (it === name && side === 'head' ? ratio : 1);
  for (const night of [1, 2, 3])
    expect((await timing(night, cases, times(1, 100))).slower).toEqual([]);
  expect(await timing(4, cases, times(1.25, 100))).toMatchObject({
    slower: [{ name, kind: 'step', lastGood: 'gpu-timing-3', firstBad: 'gpu-timing-4' }],
    slowerDevice: [],
  });
  const driven = await timing(5, cases, times(1.25, 150), { driver: '2' });
  expect(driven.slower).toEqual([]);
  expect(driven.slowerDevice.map((it) => it.name).sort()).toEqual(cases);
  expect((await timing(6, cases, times(1, 150), { driver: '2' })).recovered).toEqual([name]);
  await timing(7, cases, times(1, 150), { driver: '2', reference: 6 });

  const [track] = (await ask('case', { name })).body.tracks;
  expect(track.marks).toMatchObject([
    { runId: 'run-5', kind: 'driver' },
    { runId: 'run-7', kind: 'reference' },
  ]);
  expect(track.timing.ratio.values).toEqual([1, 1, 1, 1.25, 1.25, 1, 1]);
  expect(track.timing.ratio.steps).toMatchObject([
    { ratio: expect.closeTo(1.25), before: onNight(3), after: onNight(4) },
    { ratio: expect.closeTo(0.8), after: onNight(6) },
  ]);
  expect(track.timing.reference.steps).toMatchObject([{ after: onNight(5) }]);
});

test("a library's growth is a step in its series", async () => {
  const { ops, ask } = await startHistoryLab();
  await ops(1, adds());
  await ops(2, adds());
  expect((await ops(3, adds(), { build: { libraryBytes: 1200 } })).measures).toMatchObject([
    { measure: 'libraryBytes', ratio: expect.closeTo(1.2), lastGood: 'gpu-ops-2' },
  ]);
  expect((await ask('measures')).body.tracks[0].series).toMatchObject({
    libraryBytes: { values: [1000, 1000, 1200], steps: [{ after: onNight(3) }] },
    buildSeconds: { values: [60, 60, 60], steps: [] },
    suiteSeconds: { values: [100, 100, 100], steps: [] },
  });
});

test('generated history answers every route, and bad queries are refused', async () => {
  const { db, ask } = await startHistoryLab();
  const nights = [1, 2, 3, 4].map((n) => ({ ...onNight(n), at: new Date(Date.UTC(2026, 0, n)) }));
  const cases = matmuls(300);
  const tracks = [{ target: 'gpu', lineage: 'GPU' }];
  await generateHistory(db, {
    repository: 'org/ggml',
    tracks,
    nights,
    cases,
    perfCases: cases.slice(0, 30),
  });
  expect((await ask('case', { name: cases[21] })).body.tracks).toMatchObject([
    { outcomes: { firstBad: onNight(3) }, timing: { ratio: { steps: [{ kind: 'step' }] } } },
  ]);
  expect((await ask('flaky')).body.cases).not.toEqual([]);
  expect((await ask('support')).body.changes).toHaveLength(3);
  expect((await ask('measures')).body.tracks).toHaveLength(1);
  expect((await ask('health')).body.tracks).toHaveLength(2);

  for (const name of ['NOPE()', "'; --", 'a\0b', '%']) {
    expect(await ask('case', { name })).toMatchObject({ status: 404 });
  }
  for (const query of [{}, { name: '' }, { name: 'x', nights: 0 }, { name: 'x', nights: 367 }]) {
    expect(await ask('case', query)).toMatchObject({ status: 400 });
  }
});
