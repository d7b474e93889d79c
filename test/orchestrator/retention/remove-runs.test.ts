import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettings } from '../../../orchestrator/settings.ts';
import { git } from '../../support/git.ts';
import { script } from '../scripted-judge.ts';
import { GGML, startLab } from '../test-lab.ts';
import { age, retain, runsLeft } from './ageing.ts';

test('logs go first, then runs with the case lists and trees that only they held', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  async function perform(name) {
    const run = await lab.submit({ head: { ...GGML, name } });
    const lease = await agent.lease();
    await lease.log(0, `error: ${name}\n`);
    const listings = { base: ['SHARED()'], head: [`${name}()`] };
    const listed = Object.entries(listings).map(([side, cases]) => ({
      type: 'listing',
      side,
      cases,
    }));
    await lease.complete([...script('pass'), ...listed]);
    return { ...(await lab.finished(run)), attempt: lease.id };
  }
  const [ancient, old, recent] = [
    await perform('ANCIENT'),
    await perform('OLD'),
    await perform('RECENT'),
  ];
  const queued = await lab.submit({ head: { ...GGML, name: 'RECENT' } });
  await Promise.all([age(lab, [ancient], 366), age(lab, [old], 31), age(lab, [recent], 29)]);

  const retention = readSettings({ VKLAB_KEEP_RUN_DAYS: 'forever' }).retention;
  expect(await retain(lab, { retention })).toMatchObject({ logs: 2, runs: 0 });
  const { dataFolder } = lab.options;
  expect(await readdir(join(dataFolder, 'logs'))).toEqual([`${recent.attempt}.log`]);
  const ofJob = async (run, path) =>
    (await lab.call(`GET /api/jobs/${run.jobs[0].id}/${path}`)).body;
  expect(await ofJob(recent, 'log')).toBe('error: RECENT\n');
  expect(await ofJob(old, 'log')).toMatch(/has been removed/);
  expect(await ofJob(old, `logs/${old.attempt}`)).toMatchObject({
    lines: [{ text: expect.stringMatching(/has been removed/) }],
  });

  expect(await retain(lab)).toMatchObject({ logs: 0, runs: 1 });
  expect(await runsLeft(lab)).toEqual([old.id, recent.id, queued.id]);
  expect(await lab.sql('SELECT hash FROM "CaseList"')).toHaveLength(3);
  const mirror = join(dataFolder, 'repositories', 'org%2Fggml.git');
  const pinned = await git(mirror, 'for-each-ref', '--format=%(objectname)');
  expect(pinned.split('\n')).toEqual([old.base.tree, old.head.tree, recent.head.tree].sort());
});

test('a number of days that makes no sense is refused by name', () => {
  for (const days of ['0', '-1', '1.5', 'never', '99999']) {
    expect(() => readSettings({ VKLAB_KEEP_LOG_DAYS: days })).toThrow(/^VKLAB_KEEP_LOG_DAYS must/);
  }
});
