import { expect, test } from 'vitest';
import { age, retain, runsLeft } from '../retention/ageing.ts';
import { script } from '../scripted-judge.ts';
import { startGithubLab } from './github-lab.ts';

test("the run behind an open pull request's checks stays, and a closed one can be opened again", async () => {
  const world = await startGithubLab();
  const agent = await world.lab.enrol();
  async function pass(pull) {
    await (await agent.lease()).complete(script('pass'));
    await world.check(pull.head.sha, { conclusion: 'success' });
  }
  const open = await world.open();
  await pass(open);
  await world.push(open);
  await pass(open);
  const closed = await world.open();
  await pass(closed);
  await world.change(closed, 'closed', { state: 'closed' });
  await world.published();

  const runs = await world.runs();
  await age(world.lab, runs, 400);
  expect(await retain(world.lab)).toMatchObject({ runs: 2 });
  expect(await runsLeft(world.lab)).toEqual([runs[1].id]);
  await world.change(closed, 'reopened', { state: 'open' });
  await world.check(closed.head.sha, { status: 'queued' });
});
