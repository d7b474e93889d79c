import { expect, test } from 'vitest';
import { RISKS_REBOOTS } from '../../../core/protocol/health.ts';
import { GGML } from '../test-lab.ts';
import { CASES, startFleet } from './simulated-fleet.ts';

const LETHAL = CASES[5].name;
const abilities = [RISKS_REBOOTS];
const lethalIn = (bad) => (name, change) => (name === LETHAL && bad(change) ? 'lethal' : null);

test('a case in which head takes a machine down is found there, and makes only that change red', async () => {
  const lab = await startFleet();
  const does = lethalIn((change) => change === 'bad');
  const victim = await lab.join('victim', { does, abilities, isWarm: true });
  const peer = await lab.join('peer', { does, abilities });

  const { verdict, jobs } = await lab.judge('bad');
  expect(verdict).toBe('regression');
  expect(jobs[0].result).toMatchObject({
    reason: 'Head takes the whole machine down in ADD, and base does not.',
    changes: [{ name: LETHAL, change: 'regressed' }],
    counts: { passed: CASES.length - 1 },
  });
  expect([victim.outages, peer.outages]).toEqual([3, 0]);

  const clean = await lab.judge('clean');
  expect(clean.jobs[0].result).toMatchObject({ verdict: 'pass', counts: { passed: CASES.length } });
});

test('one that base has too is skipped on the class, until its skip is lifted', async () => {
  const lab = await startFleet();
  const does = lethalIn(() => true);
  const victim = await lab.join('victim', { does, abilities });
  const first = await lab.submit('one');
  await lab.runMatching(first, { jobs: [{ attempts: 1 }] });
  await expect.poll(() => victim.outages, { timeout: 60_000 }).toBeGreaterThan(1);
  const peer = await lab.join('peer', { does, abilities, isWarm: true });

  for (const run of [await lab.judge('two'), await lab.finished(first)]) {
    const reason = expect.stringContaining(`\`${LETHAL}\` took down the machine of victim`);
    expect(run.jobs[0].result).toMatchObject({ verdict: 'pass', leftOut: [{ reason }] });
  }
  expect(peer.outages).toBe(0);

  const [skip] = await lab.skips();
  expect(skip).toMatchObject({ ops: LETHAL, repository: 'org/ggml', blamedTree: null });
  victim.does = peer.does = () => null;
  expect((await lab.call(`DELETE /api/skips/${skip.id}`)).status).toBe(204);
  expect((await lab.judge('three')).jobs[0].result.counts.passed).toBe(CASES.length);
});

test('without leave to reboot, and in untrusted code, it is not repeated anywhere', async () => {
  const lab = await startFleet();
  const does = lethalIn((change) => change !== 'base');
  const victim = await lab.join('victim', { does, isWarm: true });
  const peer = await lab.join('peer', { does });
  for (const [rest, why] of [
    [{ trust: 'untrusted' }, 'Untrusted code is not given a second chance'],
    [{}, 'Its owner allows no reboots'],
  ]) {
    const { jobs } = await lab.judge('bad', rest);
    expect(jobs[0].result).toMatchObject({
      verdict: 'unjudged',
      reason: expect.stringContaining(why),
    });
  }
  expect([victim.outages, peer.outages]).toEqual([2, 0]);
  expect(await lab.skips()).toEqual([]);

  await victim.stop();
  await lab.judge('another');
  const reason = expect.stringMatching(/^two machines went down in .*ADD/);
  expect(await lab.skips()).toMatchObject([{ reason, blamedTree: null }]);
});

test('the task of a machine that stays away moves on, but not past a second one', async () => {
  const lab = await startFleet({ VKLAB_LEASE_SECONDS: '2', VKLAB_DEVICE_WAIT_SECONDS: '0' });
  const traits = { does: lethalIn(() => true), reboots: false };
  const machines = [];
  for (const name of ['a', 'b', 'c']) machines.push(await lab.join(name, traits));
  const { jobs } = await lab.judge('bad');
  expect(jobs[0].result).toMatchObject({
    verdict: 'unjudged',
    reason: expect.stringContaining('has not come back'),
  });
  expect(machines.map(({ outages }) => outages).sort()).toEqual([0, 1, 1]);
});

test('a device that is kept on its task after an outage still needs a second opinion', async () => {
  const lab = await startFleet();
  const sick = await lab.join('sick', { abilities, isWarm: true });
  sick.does = (name, change) =>
    name === LETHAL && change !== 'base' && (sick.outages === 0 ? 'lethal' : 'fail');
  await lab.join('sound');
  const options = { selection: { ops: `${LETHAL},${CASES[6].name}` } };
  expect(await lab.judge('clean', { options })).toMatchObject({ verdict: 'pass' });
  expect(sick.outages).toBe(1);
});

test('an op with many such cases takes down only the first machine, and is red', async () => {
  const lab = await startFleet();
  const does = (name, change) => (name.startsWith('ADD') && change === 'bad' ? 'lethal' : null);
  const victim = await lab.join('victim', { does, abilities, isWarm: true });
  const peer = await lab.join('peer', { does, abilities });
  const { jobs } = await lab.judge('bad');
  expect([victim.outages, peer.outages]).toEqual([6, 0]);
  expect(jobs[0].result).toMatchObject({
    verdict: 'regression',
    reason: 'Head takes the whole machine down in ADD, and base does not.',
    changes: CASES.slice(0, 2).map(({ name }) => ({ name })),
    counts: { passed: 40 },
  });
});

test('cases that take down the peers who are asked about them stop at the second', async () => {
  const lab = await startFleet();
  const failing = (name, change) => (name === LETHAL && change === 'bad' ? 'fail' : null);
  await lab.join('first', { does: failing, isWarm: true });
  const does = lethalIn((change) => change === 'bad');
  const peers = [];
  for (const name of ['a', 'b', 'c']) peers.push(await lab.join(name, { does }));
  const { verdict, jobs } = await lab.judge('bad');
  expect(peers.map(({ outages }) => outages).sort()).toEqual([0, 1, 1]);
  expect(verdict).toBe('regression');
  expect(jobs[0].result.notes).toContainEqual(expect.stringContaining('no more were asked'));
});

test('a job of which the lab has skipped the most is not green', async () => {
  const lab = await startFleet();
  const does = lethalIn((change) => change !== 'base');
  for (const name of ['one', 'two']) {
    const machine = await lab.join(name, { does });
    await lab.judge(name, { options: { selection: { ops: 'ADD' } } });
    await machine.stop();
  }
  await lab.join('sound');
  expect((await lab.judge('clean')).jobs[0].result).toMatchObject({
    verdict: 'unjudged',
    reason: expect.stringMatching(/^The lab keeps 60 cases off this class, and only 40 passed/),
  });
});

test('a tree is not blamed for a machine that a variable took down', async () => {
  const lab = await startFleet();
  await lab.join('victim', { does: lethalIn((change) => change === 'bad'), abilities });
  const head = await lab.side(GGML, { CHANGE: 'bad' });
  const options = { selection: { ops: LETHAL } };
  const { jobs } = await lab.judge('unused', { head, options });
  expect(await lab.skips()).toEqual([]);
  expect(jobs[0].result).toMatchObject({
    verdict: 'unjudged',
    reason: expect.stringContaining(`\`${LETHAL}\`, and only with head's variables`),
  });
});
