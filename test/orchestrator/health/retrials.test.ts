import { expect, test } from 'vitest';
import { GEFORCE } from '../../support/fleet.ts';
import { age, retain, runsLeft } from '../retention/ageing.ts';
import { eventually } from '../test-lab.ts';
import { CASES, startFleet } from './simulated-fleet.ts';

const CHANGES = ['one', 'two', 'three'];
const failsOnHead = (name, change) =>
  name === CASES[70].name && change !== 'base' ? 'fail' : null;

/** A device that has a strike for each change, beside a sound one. */
async function quarantineOne(does) {
  const lab = await startFleet();
  const sick = await lab.join('sick', { does, isWarm: true });
  const sound = await lab.join('sound');
  for (const change of CHANGES) expect(await lab.judge(change)).toMatchObject({ verdict: 'pass' });
  await lab.untilFitness(sick, { state: 'quarantined' });
  const device = `/api/agents/${sick.id}/devices/${encodeURIComponent(GEFORCE.id)}`;
  const resume = () => lab.call(`POST ${device}/resume`);

  /** Resumes it, and gives its fitness once it has failed a retrial or is back. */
  async function resumeAndWait() {
    await resume();
    return eventually(async () => {
      const { runs } = (await lab.call('GET /api/runs')).body;
      const retrials = runs.filter(({ title }) => title?.startsWith('Retrial'));
      const fitness = await lab.fitnessOf(sick);
      const hasFailed = retrials.some(({ verdict }) => verdict && verdict !== 'pass');
      expect(hasFailed || fitness.state === 'fit').toBe(true);
      return fitness;
    });
  }
  return { lab, sick, sound, resume, resumeAndWait };
}

test.each([
  ['wrong results', failsOnHead, 3],
  ['a lost device', () => 'kill-device', 3],
  [
    'only the oldest',
    (name, change) => (name === CASES[CHANGES.indexOf(change)]?.name ? 'fail' : null),
    1,
  ],
])('resuming brings a device back once it passes all that it failed: %s', async (_, does, left) => {
  const { lab, sick, resume, resumeAndWait } = await quarantineOne(does);
  if (left === 1) sick.does = (name, change) => (change === 'one' ? does(name, change) : null);
  const fitness = await resumeAndWait();
  expect([fitness.state, fitness.strikes.length]).toEqual(['quarantined', left]);
  await lab.untilFitness(sick, { retrial: { outcome: 'failed', jobId: expect.any(String) } });

  sick.does = () => null;
  await resume();
  await lab.untilFitness(sick, { state: 'fit', strikes: [] });
});

test('retention keeps the runs that a quarantined device has to repeat', async () => {
  const { lab, sick, sound } = await quarantineOne(failsOnHead);
  await sick.stop();
  const struck = await runsLeft(lab);
  await lab.judge('clean');
  await sound.stop();
  await age(lab, await lab.sql('SELECT id FROM "Run"'), 400);
  await retain(lab);
  expect(await runsLeft(lab)).toEqual(struck);
});

test('a device whose red a peer has overruled makes no red while that peer is away', async () => {
  const lab = await startFleet({ VKLAB_DEVICE_WAIT_SECONDS: '0' });
  await lab.join('sick', { does: failsOnHead, isWarm: true });
  const sound = await lab.join('sound');
  expect(await lab.judge('one')).toMatchObject({ verdict: 'pass' });
  await lab.call(
    `POST /api/agents/${sound.id}/devices/${encodeURIComponent(GEFORCE.id)}/drain`,
    {},
  );

  const { verdict, jobs } = await lab.judge('two');
  expect(verdict).toBe('unjudged');
  expect(jobs[0].result.notes.join()).toContain('no peer confirmed');
});
