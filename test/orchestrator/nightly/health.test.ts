import { expect, test } from 'vitest';
import { renderNights } from '../../../core/reports/nightly-list.ts';
import { GEFORCE, RADEON } from '../../support/fleet.ts';
import { eventually } from '../test-lab.ts';
import { AT, configOf, startNightLab } from './night-lab.ts';

const ONLY_ADD = { options: { selection: { ops: 'ADD' } } };
const TARGETS = { nv: { device: { vendor: 'nvidia' } }, amd: { device: { vendor: 'amd' } } };

async function startHealthLab(nightly = {}, targets: object = { nv: TARGETS.nv }) {
  const lab = await startNightLab({ config: configOf(nightly, { targets }) });
  const badge = async (target = 'nv') =>
    /aria-label="\w+: ([^"]+)"/.exec(
      (await lab.call(`GET ${AT}/targets/${target}/badge.svg`)).body,
    )?.[1];
  return Object.assign(lab, { badge });
}

test('a narrowed night is no proof of health, and clears nothing that it left out', async () => {
  const lab = await startHealthLab();
  const machine = {};
  await lab.serve(GEFORCE, machine);
  await lab.night(ONLY_ADD);
  expect(await lab.badge()).toBe('partly tested');
  expect((await lab.call(`GET ${AT}/targets`)).body.targets).toMatchObject([{ health: 'partial' }]);
  expect(renderNights(await lab.nights(), 'markdown')).toMatch(/Pass\*\*, narrowed/);

  machine.broken = ['SCALE'];
  await lab.night();
  await lab.night(ONLY_ADD);
  expect(await lab.badge()).toBe('known failures');

  machine.broken = [];
  await lab.night();
  expect(await lab.badge()).toBe('healthy');
});

test('a target is not healthy after a night that found no device for it', async () => {
  const lab = await startHealthLab({}, TARGETS);
  await lab.serve(RADEON);
  const agent = await lab.enrol([GEFORCE]);
  const serving = await lab.serve(GEFORCE, {}, agent);
  await lab.night();
  expect(await lab.badge()).toBe('healthy');

  await serving.stop();
  await lab.call(`DELETE /api/agents/${agent.id}`);
  const run = await lab.startNight();
  await lab.runMatching(run, {
    jobs: expect.arrayContaining([expect.objectContaining({ state: 'done' })]),
  });
  await lab.sql(
    `UPDATE "Task" SET "strandedSince" = now() - interval '1 year' WHERE state = 'queued'`,
  );
  await lab.finished(run);
  expect([await lab.badge(), await lab.badge('amd')]).toEqual(['unjudged', 'healthy']);
});

test('nor after a cancelled night, nor when the last is long ago', async () => {
  const lab = await startHealthLab();
  const serving = await lab.serve();
  await lab.night();
  await serving.stop();
  const run = await lab.startNight();
  await lab.runMatching(run, { jobs: [{ state: 'queued' }] });
  await lab.call(`POST /api/runs/${run.id}/cancel`);
  expect(await lab.badge()).toBe('cancelled');

  await serving.resume();
  await lab.night();
  expect(await lab.badge()).toBe('healthy');
  lab.setTime('2027-03-12T12:00Z');
  expect(await lab.badge()).toBe('overdue');
});

test('nor while its scheduled nights are missed', async () => {
  const lab = await startHealthLab({ schedule: '0 3 * * *' });
  const serving = await lab.serve();
  await lab.night();
  await serving.stop();
  lab.setTime('2027-03-04T04:00Z');
  await eventually(async () => expect((await lab.nights()).nights).toHaveLength(4));
  expect(await lab.badge()).toBe('overdue');
});

test.each([
  ['a wrong result', { broken: ['SCALE'] }],
  ['a crash at exit', { exitAfter: 'SCALE(type=f32,n=1)' }],
])('%s stays open through a night that leaves its cases out', async (_, behaviour) => {
  const lab = await startHealthLab();
  await lab.serve();
  await lab.night();
  await lab.commit(behaviour);
  expect(await lab.findings(await lab.night())).toMatchObject([{ state: 'open' }]);

  await lab.findings(await lab.night(ONLY_ADD));
  expect(await lab.regressions()).toMatchObject([{ state: 'open' }]);
  expect(await lab.badge()).toBe('regression');
});
