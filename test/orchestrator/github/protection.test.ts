import { rename } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { script } from '../scripted-judge.ts';
import { eventually } from '../test-lab.ts';
import { BACKEND, startGithubLab, titled } from './github-lab.ts';

/** Opens another pull request of the same branch. */
async function openAgain(world, pull, changes) {
  const twin = { ...pull, number: world.github.pulls.length + 1, ...changes };
  world.github.pulls.push(twin);
  await world.change(twin, 'opened', {});
}

test("opening a pull request of an outsider's fork does not vouch for its commit", async () => {
  const world = await startGithubLab();
  const pull = await world.open({ by: 'outsider' });
  await openAgain(world, pull, { user: { login: 'maintainer' } });
  const waiting = { trust: 'untrusted', state: 'awaiting-approval' };
  expect(await world.runs()).toMatchObject([waiting, waiting]);
});

test('a commit that is skipped against one branch is not let into another', async () => {
  const world = await startGithubLab();
  await world.commitOn('lax', { 'vklab.yml': 'github: { paths: [docs] }' }, 'main');
  const pull = await world.open();
  const { sha } = pull.head;
  await world.check(sha, { status: 'queued' });
  await openAgain(world, pull, { base: { ref: 'lax' } });
  await world.check(sha, { conclusion: 'action_required', ...titled(/#1 has the same commit/) });

  await (await (await world.lab.enrol()).lease()).complete(script('pass'));
  await world.check(sha, { conclusion: 'skipped' });
  await world.published(0);
});

test('a broken vklab.yml lets through the change that mends it, if it does no more', async () => {
  const world = await startGithubLab({ config: 'targts: {}' });
  const mended = { 'vklab.yml': 'github: { paths: [docs] }' };
  const alone = await world.open({ files: mended });
  await world.check(alone.head.sha, { conclusion: 'skipped' });
  const withMore = await world.open({ files: { ...mended, [BACKEND]: 'untested' } });
  await world.check(withMore.head.sha, { conclusion: 'action_required' });
});

test('a commit that git cannot fetch gets a check that says so, and runs once it can', async () => {
  const world = await startGithubLab({ env: { VKLAB_GITHUB_POLL_SECONDS: '86400' } });
  const pull = await world.open();
  await world.handled();
  const sha = await world.commitOn(pull.head.ref, { [BACKEND]: 'later' });
  const soon = (shape) =>
    eventually(() => {
      world.github.advance(30);
      expect(world.checksOn(sha).filter(({ name }) => name === 'vklab')).toMatchObject(shape);
    });
  await rename(`${world.folder}/.git`, `${world.folder}/away`);
  await world.change(pull, 'synchronize', { head: { ...pull.head, sha } });
  const delayed = { conclusion: 'action_required', ...titled(/git could not read/) };
  await soon([delayed]);
  await rename(`${world.folder}/away`, `${world.folder}/.git`);
  await soon([delayed, { status: 'queued' }]);
});
