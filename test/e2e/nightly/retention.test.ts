import { expect, test } from 'vitest';
import { AT, startNightLab } from '../../orchestrator/nightly/night-lab.ts';
import { age, retain, runsLeft } from '../../orchestrator/retention/ageing.ts';
import { eventually } from '../../orchestrator/test-lab.ts';
import { git } from '../../support/git.ts';

test('retention keeps history, the last night, and what an open regression points to', async () => {
  const lab = await startNightLab();
  await lab.serve();
  async function nightAfter(behaviour) {
    const sha = await lab.commit(behaviour);
    const { id } = await lab.night();
    const findings = () => lab.call(`GET /api/runs/${id}/regressions`);
    await eventually(async () => expect((await findings()).body.settled).toBe(true));
    return { id, sha };
  }
  async function retainAll() {
    await age(lab, await lab.sql('SELECT id FROM "Run"'), 400);
    await retain(lab);
    return runsLeft(lab);
  }
  const broken = { broken: ['SCALE'] };
  const good = await nightAfter({});
  await lab.commit(broken);
  const first = await nightAfter(broken);
  await nightAfter(broken);
  const last = await nightAfter(broken);
  const history = () => lab.call(`GET ${AT}/history/case?name=SCALE(type=f32,n=0)`);
  const before = (await history()).body;
  expect(before.tracks[0].outcomes.lastGood).toMatchObject({ commit: good.sha });

  const steps = (await lab.sql('SELECT "runId" FROM "BisectionStep"')).map(({ runId }) => runId);
  expect(steps).not.toEqual([]);
  expect(await retainAll()).toEqual([first.id, ...steps, last.id].sort());
  expect((await history()).body).toEqual(before);
  const mirror = `${lab.options.dataFolder}/repositories/org%2Fggml.git`;
  expect(await git(mirror, 'for-each-ref', 'refs/commits')).toContain(good.sha);

  const mended = await nightAfter({});
  expect((await lab.run(mended)).jobs).toMatchObject([{ base: { commit: last.sha } }]);
  expect(await retainAll()).toEqual([mended.id]);
  const [{ id }] = (await lab.call('GET /api/regressions')).body.regressions;
  expect((await lab.call(`GET /api/regressions/${id}`)).body).toMatchObject({ state: 'fixed' });
});
