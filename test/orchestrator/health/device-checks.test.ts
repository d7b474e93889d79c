import { expect, test } from 'vitest';
import { RECOVERIES } from '../../../core/protocol/health.ts';
import { GEFORCE } from '../../support/fleet.ts';
import { eventually } from '../test-lab.ts';
import { startFleet } from './simulated-fleet.ts';

const PASSED = { outcome: 'passed' };

/** A lost device then passes its check before its attempt is found to be a fault. */
const SLOW_JUDGE = `
  CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NEW; END';
  CREATE TRIGGER linger BEFORE UPDATE OF ending ON "Attempt"
    FOR EACH ROW WHEN (NEW.ending = 'fault') EXECUTE FUNCTION linger()`;

test('a device is checked when it joins, when it was lost, at intervals and when resumed', async () => {
  const lab = await startFleet();
  const does = (name, change) =>
    change === 'loses' && name.startsWith('MUL') ? 'kill-device' : null;
  const only = await lab.join('only', { does });
  const causes = async () => (await lab.fitnessOf(only)).checks.map(({ cause }) => cause);

  expect(await lab.judge('clean')).toMatchObject({ verdict: 'pass' });
  expect(await causes()).toEqual(['joined']);

  await lab.hurry();
  await lab.untilFitness(only, { checks: [{ cause: 'interval', ...PASSED }, PASSED] });

  const device = `/api/agents/${only.id}/devices/${encodeURIComponent(GEFORCE.id)}`;
  await lab.call(`POST ${device}/drain`, {});
  await lab.call(`POST ${device}/resume`);
  await lab.untilFitness(only, { checks: [{ cause: 'trouble', ...PASSED }, PASSED, PASSED] });

  await lab.sql(SLOW_JUDGE);
  const tasksBefore = only.tasks;
  await lab.judge('loses');
  await eventually(() => expect(only.checks).toHaveLength(3 + only.tasks - tasksBefore));
  expect((await causes())[0]).toBe('trouble');
});

test('a failed check quarantines a device, until a step of recovery and a check bring it back', async () => {
  const lab = await startFleet();
  const sick = await lab.join('sick', {
    abilities: RECOVERIES,
    check: ({ recovery }) => (recovery === 'power-cycle' ? 'passed' : 'failed'),
  });
  await lab.untilFitness(sick, { quarantine: { reason: 'It failed its check. As scripted.' } });
  expect((await lab.call('GET /metrics')).body).toMatch(/^vklab_quarantined_devices 1$/m);
  const run = await lab.submit('clean');
  const progress = { activity: expect.stringContaining('quarantined') };
  await lab.runMatching(run, { jobs: [{ attempts: 0, progress }] });

  for (const tries of [2, 3, 4]) {
    expect(sick.tasks).toBe(0);
    await lab.hurry();
    await lab.untilFitness(sick, { checks: Array(tries).fill({ outcome: expect.any(String) }) });
  }
  expect(sick.checks).toEqual([null, 'reset', 'reboot', 'power-cycle']);
  expect(await lab.finished(run)).toMatchObject({ verdict: 'pass' });
  expect(await lab.fitnessOf(sick)).toMatchObject({ state: 'fit', quarantine: null });
});

test("a quarantine moves the device's task to a peer", async () => {
  const lab = await startFleet();
  const sick = await lab.enrol();
  const run = await lab.submit('clean');
  const lease = await sick.lease();
  await lab.join('sound');
  await lab.sql(
    `INSERT INTO "Strike" (id, "agentId", "deviceId", "jobId", tree, reason)
     SELECT tree, $1, $2, $3, tree, 'It failed.' FROM unnest(ARRAY['a', 'b', 'c']) AS tree`,
    [sick.id, GEFORCE.id, lease.jobId],
  );
  expect(await lab.finished(run)).toMatchObject({ verdict: 'pass' });
  const over = { message: 'The lease is over. The device was quarantined.' };
  expect(await lease.heartbeat()).toMatchObject({ status: 409, body: over });
});

test("an agent cannot report another's check", async () => {
  const lab = await startFleet();
  const checked = await lab.join('checked');
  await lab.untilFitness(checked, { checks: [PASSED] });
  const [{ id }] = await lab.sql('SELECT id FROM "Check"');
  const { token } = await lab.enrol();
  const forged = await lab.call(
    `PUT /api/checks/${id}`,
    { outcome: 'failed', detail: '' },
    { token },
  );
  expect(forged.status).toBe(404);
});
