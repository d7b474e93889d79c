import { expect, test } from 'vitest';
import { script } from './scripted-judge.ts';
import { GGML, startLab } from './test-lab.ts';

test('an untrusted run is leased as such, and teaches the lab nothing', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  Object.assign(agent.profile, { untrustedWork: 'sandboxed' });
  const untrusted = { trust: 'untrusted', baseTrust: 'trusted' };
  const run = await lab.submit({ trust: 'untrusted' });
  const lease = await agent.lease();
  const job = await lab.call(`GET /api/jobs/${lease.jobId}`);
  expect([run, lease, job.body]).toMatchObject([untrusted, untrusted, untrusted]);
  await lease.complete(script('pass', { learnt: { recheckOnBase: ['ADD()'], workers: 1 } }));
  await lab.finished(run);

  await lab.submit();
  expect(await agent.lease()).toMatchObject({
    trust: 'trusted',
    spec: { policy: { recheckOnBase: [], workers: null } },
  });
});

test('untrusted work that no agent takes says so, and ends unjudged after the wait', async () => {
  const lab = await startLab();
  await lab.enrol();
  const run = await lab.submit({ trust: 'untrusted' });
  const activity = 'waiting: no connected device of this class takes untrusted work';
  await lab.runMatching(run, { jobs: [{ state: 'queued', progress: { activity } }] });

  await lab.restart({ deviceWaitSeconds: 0 });
  expect(await lab.finished(run)).toMatchObject({
    verdict: 'unjudged',
    jobs: [{ attempts: 0, result: { reason: expect.stringMatching(/takes untrusted work/) } }],
  });
});

test('an untrusted base needs an untrusted run, and has no say in the config', async () => {
  const lab = await startLab();
  expect((await lab.trySubmit({ baseTrust: 'untrusted' })).status).toBe(400);

  const base = { ...GGML, 'vklab.yml': 'targets: {theirs: {}}' };
  const run = await lab.submit({ base, trust: 'untrusted', baseTrust: 'untrusted' });
  await lab.runMatching(run, { jobs: [{ target: 'default' }] });
});
