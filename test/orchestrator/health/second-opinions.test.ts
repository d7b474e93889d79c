import { expect, test } from 'vitest';
import { eventually } from '../test-lab.ts';
import { CASES, startFleet } from './simulated-fleet.ts';

const SUSPECT = CASES[70].name;
const failsOnHead = (name, change) => (name === SUSPECT && change !== 'base' ? 'fail' : null);

test('a red stands alone where there is no peer, and is confirmed where there is one', async () => {
  const lab = await startFleet();
  const first = await lab.join('first', { does: failsOnHead, isWarm: true });
  const alone = await lab.judge('bug');
  expect(alone).toMatchObject({ verdict: 'regression', jobs: [{ attempts: 1 }] });

  await lab.join('second', { does: failsOnHead });
  const { verdict, jobs } = await lab.judge('bug');
  expect(verdict).toBe('regression');
  expect(jobs).toMatchObject([{ attempts: 1, result: { counts: alone.jobs[0].result.counts } }]);
  expect(jobs[0].result.notes).toContain(
    'A second device of this class, on second, shows the regression too.',
  );
  const { body: table } = await lab.call(`GET /api/jobs/${jobs[0].id}/cases`);
  expect(JSON.stringify(table)).toContain(CASES[0].name);
  expect(await lab.fitnessOf(first)).toMatchObject({ strikes: [] });
});

test('a red stands if the peer that was asked goes away', async () => {
  const lab = await startFleet({ VKLAB_DEVICE_WAIT_SECONDS: '0' });
  await lab.join('first', { does: failsOnHead, isWarm: true });
  const peer = await lab.enrol();
  const asked = peer.lease();
  await lab.runMatching(await lab.submit('bug'), { state: 'running' });
  const lease = await asked;
  expect(lease.spec.policy.cases).toEqual([SUSPECT]);
  await lease.end('fault', { reason: 'The disk is full.' });
  const { verdict, jobs } = await lab.finished({ id: lease.runId });
  expect(verdict).toBe('regression');
  expect(jobs[0].result.notes).toContain(
    'No other device of this class could give a second opinion.',
  );
});

test("failures that peers don't have quarantine a device, until it passes those cases", async () => {
  const lab = await startFleet();
  const sick = await lab.join('sick', { does: failsOnHead, isWarm: true });
  await lab.join('sound');
  expect(await lab.judge('fork', { trust: 'untrusted' })).toMatchObject({ verdict: 'pass' });
  expect(await lab.fitnessOf(sick)).toMatchObject({ strikes: [] });

  for (const change of ['one', 'one', 'two']) {
    expect(await lab.judge(change)).toMatchObject({ verdict: 'pass' });
  }
  const strike = { reason: 'It failed 1 case that its peer on sound passed.' };
  expect(await lab.fitnessOf(sick)).toMatchObject({ state: 'fit', strikes: Array(3).fill(strike) });
  await lab.judge('three');
  await lab.untilFitness(sick, { state: 'quarantined' });

  const retrials = async () => {
    const { runs } = (await lab.call('GET /api/runs')).body;
    return runs.filter(({ title, state }) => title?.startsWith('Retrial') && state === 'done');
  };
  await lab.hurry();
  await eventually(async () => expect(await retrials()).toHaveLength(1));
  expect(await lab.fitnessOf(sick)).toMatchObject({ state: 'quarantined' });

  sick.does = () => null;
  await lab.hurry();
  await lab.untilFitness(sick, { state: 'fit', strikes: [] });
});

test('a device that fails on both sides cannot hide a regression as pre-existing', async () => {
  const lab = await startFleet();
  const shared = (name) => (name === CASES[3].name ? 'fail' : null);
  const sick = await lab.join('sick', { does: shared, isWarm: true });
  const sound = await lab.join('sound', { does: shared });
  await lab.judge('one');
  await lab.judge('two');
  expect(sound.tasks, 'a failure of the whole class is asked about once').toBe(1);

  sick.does = (name) => (name === SUSPECT ? 'fail' : shared(name));
  sound.does = (name, change) => failsOnHead(name, change) ?? shared(name);
  expect(await lab.judge('bug')).toMatchObject({ verdict: 'regression' });
  expect((await lab.fitnessOf(sick)).strikes).toHaveLength(1);
});

test('a device that stops computing where a peer does not gets a strike', async () => {
  const lab = await startFleet();
  const sick = await lab.join('sick', { does: () => 'kill-device', isWarm: true });
  await lab.join('sound');
  expect(await lab.judge('clean')).toMatchObject({ verdict: 'pass' });
  await lab.untilFitness(sick, {
    strikes: [{ reason: 'It stopped computing in a task that a peer then finished.' }],
  });
});

test("a model job's red is confirmed by a peer, or overruled", async () => {
  const files = {
    'tools/completion/CMakeLists.txt': '',
    'vklab.yml': 'targets: { models: { suites: model, model: { models: tiny-dense-f32 } } }',
  };
  const lab = await startFleet({}, files);
  const withBug = (bug) => (_, change) => (change === bug ? [{ does: 'wrap', when: '-nkvo' }] : []);
  const first = await lab.join('first', { does: withBug('bug'), isWarm: true });
  await lab.join('second', { does: withBug('bug') });
  const { verdict, jobs } = await lab.judge('bug');
  expect(verdict).toBe('regression');
  expect(jobs[0].result.notes.join()).toContain('on second, shows the regression too');

  first.does = withBug('clean');
  expect(await lab.judge('clean')).toMatchObject({ verdict: 'pass' });
  expect((await lab.fitnessOf(first)).strikes).toHaveLength(1);
});
