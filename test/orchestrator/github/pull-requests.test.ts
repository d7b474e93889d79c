import { expect, test } from 'vitest';
import { GEFORCE, RADEON } from '../../support/fleet.ts';
import { git } from '../../support/git.ts';
import { script } from '../scripted-judge.ts';
import { BACKEND, brokenBuild, startGithubLab, titled } from './github-lab.ts';

test('checks tell of the queue, an early regression and the verdict, and wait for no optional target', async () => {
  const config = `targets:
  nvidia: { device: { vendor: nvidia } }
  amd: { device: { vendor: amd }, required: false }`;
  const world = await startGithubLab({ config });
  const pull = await world.open();
  const { sha } = pull.head;
  await world.check(sha, { status: 'queued' });
  await world.check(sha, titled(/^Queued: no enrolled device fits/), 'vklab / nvidia');

  const lease = await (await world.lab.enrol([GEFORCE])).lease();
  await lease.evidence(0, script('regression', { reason: 'ADD regressed.' }));
  await world.check(sha, { status: 'in_progress', ...titled(/so far: ADD regressed/) });
  expect(world.ownComments()).toEqual([]);
  await lease.end('completed', { evidenceChunks: 1 });
  const details_url = `http://lab.invalid/runs/${lease.runId}`;
  await world.check(sha, { conclusion: 'failure', details_url });
  await world.comment('ADD regressed.');

  await (await (await world.lab.enrol([RADEON])).lease()).complete(script('regression'));
  await world.check(sha, { conclusion: 'neutral' }, 'vklab / amd');
  await world.check(sha, { conclusion: 'failure' }, 'vklab / nvidia');
  expect(world.checksOn(sha)).toHaveLength(3);
});

test('a pull request is judged as its merge with the tip, or with a conflict as it is', async () => {
  const world = await startGithubLab();
  const start = await git(world.folder, 'rev-parse', 'main');
  const newConfig = { 'vklab.yml': 'targets: { newer: {} }', [BACKEND]: 'moved on\n' };
  const tip = await world.commitOn('main', newConfig);
  const behind = await world.open({ files: { 'src/ggml.c': 'new\n' }, from: start });
  const conflicting = await world.open({ from: start });
  await git(world.folder, 'checkout', '--quiet', '--detach', tip);
  await git(world.folder, 'merge', '--quiet', '--no-edit', behind.head.sha);
  const tree = await git(world.folder, 'rev-parse', 'HEAD^{tree}');
  expect(await world.runs()).toMatchObject([
    { trigger: 'pull-request', trust: 'trusted', base: { commit: tip }, head: { tree } },
    { base: { commit: start }, head: { commit: conflicting.head.sha } },
  ]);
  const summary = expect.stringContaining('conflicts with `main`');
  await world.check(conflicting.head.sha, { output: { summary } }, 'vklab / newer');
});

test('a push or a close cancels the run, and reopening or a re-run starts another', async () => {
  const world = await startGithubLab();
  const pull = await world.open();
  const first = pull.head.sha;
  await world.check(first, { status: 'queued' });
  await world.push(pull);
  await world.check(first, { conclusion: 'cancelled' });
  await world.change(pull, 'closed', { state: 'closed' });
  await world.check(pull.head.sha, { conclusion: 'cancelled' });
  await world.change(pull, 'reopened', { state: 'open' });
  const check_run = await world.check(pull.head.sha, { status: 'queued' });

  await world.tell('check_run', { action: 'rerequested', check_run }, 'reader');
  expect(await world.runs()).toHaveLength(3);
  await world.tell('check_run', { action: 'rerequested', check_run });
  await world.tell('check_run', { action: 'rerequested', check_run });
  await world.tell('check_suite', { action: 'rerequested', check_suite: check_run });
  const runs = await world.runs();
  expect(runs.map(({ state }) => state)).toEqual(['cancelled', 'cancelled', 'cancelled', 'queued']);
  expect(runs[3].parentId).toBe(runs[2].id);
  expect(world.ownComments()).toEqual([]);
});

test('other files are skipped at once, and a broken vklab.yml is shown with its line', async () => {
  const world = await startGithubLab();
  const docs = await world.open({ files: { 'README.md': 'Hello', 'src/llama.cpp': '' } });
  await world.check(docs.head.sha, { conclusion: 'skipped' });

  const broken = { 'vklab.yml': '# A title\ntargts: {}\n' };
  const bringing = await world.open({ files: broken });
  await world.check(bringing.head.sha, {
    conclusion: 'failure',
    annotations: [{ path: 'vklab.yml', start_line: 2 }],
  });
  await world.commitOn('main', broken);
  const meeting = await world.open();
  await world.check(meeting.head.sha, {
    conclusion: 'action_required',
    annotations: [],
    ...titled(/vklab.yml line 2: unknown key targts/),
  });
  expect(await world.runs()).toMatchObject([{ state: 'skipped', jobs: [] }]);
});

test('watched branches and merge groups get checks, and a group that is gone is cancelled', async () => {
  const world = await startGithubLab({ config: 'github: { branches: [main, release/*] }' });
  const pushTo = async (branch, from?) => {
    const sha = await world.commitOn(branch, { [BACKEND]: `${world.github.nextId()}` }, from);
    await world.tell('push', { ref: `refs/heads/${branch}` });
    await world.handled();
    return sha;
  };
  const start = await git(world.folder, 'rev-parse', 'main');
  await pushTo('main');
  const tip = await pushTo('main');
  await pushTo('unwatched', 'main');
  const queue = `gh-readonly-queue/main/pr-1-${tip}`;
  const group = await world.commitOn(queue, { 'CMakeLists.txt': '' }, 'main');
  const merge_group = { head_sha: group, base_sha: tip };
  await world.tell('merge_group', { action: 'checks_requested', merge_group });
  await world.check(group, { status: 'queued' });
  expect((await world.runs()).slice(-3)).toMatchObject([
    { trigger: 'push', state: 'cancelled' },
    { trigger: 'push', state: 'queued', base: { commit: start }, head: { commit: tip } },
    { trigger: 'merge-group', priority: 20, base: { commit: tip }, head: { commit: group } },
  ]);

  await git(world.folder, 'checkout', '--quiet', 'main');
  await git(world.folder, 'branch', '--delete', '--force', queue);
  await world.tell('merge_group', { action: 'destroyed', merge_group });
  await world.check(group, { conclusion: 'cancelled' });
});

test('a build error in the merge is marked on the line that it has in the pull request', async () => {
  const world = await startGithubLab();
  const start = await world.commitOn('main', { [BACKEND]: 'a\nb\nc\nd\ne\n' });
  await world.commitOn('main', { [BACKEND]: 'new\nnew\na\nb\nc\nd\ne\nnew\n' });
  const pull = await world.open({ files: { [BACKEND]: 'a\nb\nbroken\nd\ne\n' }, from: start });
  const lease = await (await world.lab.enrol()).lease();
  await lease.complete(brokenBuild(`${BACKEND}:5:1: error: broken`));
  await world.check(pull.head.sha, { annotations: [{ path: BACKEND, start_line: 3 }] });
});
