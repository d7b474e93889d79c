import { expect, test } from 'vitest';
import { GEFORCE, RADEON } from '../../support/fleet.ts';
import { git } from '../../support/git.ts';
import { script } from '../scripted-judge.ts';
import { BACKEND, brokenBuild, startGithubLab } from './github-lab.ts';

const WATCHED = 'github: { branches: [main] }\n';

/** A lab that has seen the second commit of `main`, and skipped it. */
async function startWatching(config) {
  const world = await startGithubLab({ config });
  async function push(files = { [BACKEND]: `${world.github.nextId()}` }, from = 'main') {
    const sha = await world.commitOn('main', files, from);
    await world.tell('push', { ref: 'refs/heads/main' });
    const run = (await world.runs()).at(-1);
    expect(run.head.commit).toBe(sha);
    return { sha, base: run.base.commit, id: run.id, state: run.state };
  }
  async function end(run, ...results) {
    for (const [agent, evidence] of results) await (await agent.lease()).complete(evidence);
    await world.lab.finished(run);
  }
  const first = await git(world.folder, 'rev-parse', 'main');
  await push({ 'vklab.yml': config + WATCHED });
  return { ...world, first, push, end };
}

test('a push is judged against the last commit that was judged and is still on the branch', async () => {
  const { lab, first, push, end } = await startWatching('');
  const agent = await lab.enrol();
  const unjudged = await push();
  await end(unjudged, [agent, script('unjudged')]);
  const docs = await push({ 'README.md': 'Hello' });
  expect(docs).toMatchObject({ base: first, state: 'queued' });
  await end(docs, [agent, script('pass')]);

  const red = await push();
  await end(red, [agent, script('regression')]);
  const amended = await push(undefined, docs.sha);
  expect([red.base, amended.base]).toEqual([docs.sha, docs.sha]);
  await end(amended, [agent, brokenBuild('a.c:1:1: error: no')]);
  const mended = await push();
  expect(mended.base).toBe(docs.sha);

  // Nothing can ever be judged against a base that has stopped building.
  const { head: base } = JSON.parse(brokenBuild('')[0].environment.script).builds;
  await end(mended, [agent, script('unjudged', { builds: { base } })]);
  expect((await push()).base).toBe(mended.sha);
});

test('one unjudged target keeps the base: a required one for good, an optional one once', async () => {
  const targets = (required) => `targets:
  nvidia: { device: { vendor: nvidia } }
  amd: { device: { vendor: amd }, required: ${required} }\n`;
  const { lab, first, push, end } = await startWatching(targets(true));
  const [nvidia, amd] = [await lab.enrol([GEFORCE]), await lab.enrol([RADEON], 'other')];
  async function pushWith(onNvidia, onAmd, files?) {
    const run = await push(files);
    await end(run, [nvidia, script(onNvidia)], [amd, script(onAmd)]);
    return run;
  }
  await pushWith('regression', 'unjudged');
  await pushWith('pass', 'unjudged', { 'vklab.yml': targets(false) + WATCHED });
  const judged = await pushWith('pass', 'pass');
  expect(judged.base).toBe(first);
  await pushWith('pass', 'unjudged');
  const retried = await pushWith('pass', 'unjudged');
  expect(retried.base).toBe(judged.sha);
  expect((await push()).base).toBe(retried.sha);
});

async function queue({ folder, tell }, { number }, head, ahead) {
  const branch = `gh-readonly-queue/main/pr-${number}-${ahead}`;
  await git(folder, 'checkout', '--quiet', '--detach', ahead);
  await git(folder, 'merge', '--quiet', '--no-ff', '--message', branch, head);
  await git(folder, 'branch', branch);
  await tell('merge_group', { action: 'checks_requested' });
  return git(folder, 'rev-parse', 'HEAD');
}

test("a merge group is judged against its branch's tip, with the least trust of its changes", async () => {
  const world = await startGithubLab();
  const { folder } = world;
  const tip = await git(folder, 'rev-parse', 'main');
  const own = await world.open();
  const docs = await world.open({ files: { 'README.md': 'Hello' } });
  const outside = await world.open({
    by: 'stranger',
    files: { 'vklab.yml': 'targets: { a: {} }' },
  });
  const last = await world.open({ files: { 'NEWS.md': 'Hello' } });
  async function enqueue(pull, head, ahead) {
    const sha = await queue(world, pull, head, ahead);
    await world.check(sha, { status: 'queued' }, 'vklab / default');
    const run = (await world.runs()).find((each) => each.head.commit === sha);
    expect(run.base.commit).toBe(tip);
    return { sha, trust: run.trust };
  }
  const trusts = [];
  let ahead = tip;
  for (const pull of [own, docs, outside, last]) {
    const group = await enqueue(pull, pull.head.sha, ahead);
    trusts.push(group.trust);
    ahead = group.sha;
  }
  expect(trusts).toEqual(['trusted', 'trusted', 'untrusted', 'untrusted']);

  // A group that is not the named pull request's head, one of no pull request, one behind no entry.
  expect((await enqueue(docs, own.head.sha, tip)).trust).toBe('untrusted');
  expect((await enqueue({ number: 99 }, own.head.sha, tip)).trust).toBe('untrusted');
  expect((await enqueue(own, own.head.sha, outside.head.sha)).trust).toBe('untrusted');
});

test('what was accepted of a pull request is accepted of its merge group', async () => {
  const world = await startGithubLab();
  const agent = await world.lab.enrol();
  const lostSupport = script('regression', { tolerated: 'pass' });
  const pull = await world.open();
  await (await agent.lease()).complete(lostSupport);
  await world.say(pull, `/vklab accept ${pull.head.sha} The op is gone.`);
  await world.handled();
  const sha = await queue(world, pull, pull.head.sha, await git(world.folder, 'rev-parse', 'main'));
  await (await agent.lease()).complete(lostSupport);
  const check = await world.check(sha, { status: 'completed' });
  expect(check.conclusion).toBe('success');
  expect(check.output.summary).toContain('The op is gone.');
});

test("a merge group's branch is not built as a trusted base", async () => {
  const world = await startGithubLab();
  const outside = await world.open({ by: 'stranger' });
  const tip = await git(world.folder, 'rev-parse', 'main');
  const sha = await queue(world, outside, outside.head.sha, tip);
  const pull = await world.open({ from: sha });
  await world.change(pull, 'edited', { base: { ref: `gh-readonly-queue/main/pr-1-${tip}` } });
  expect((await world.runs()).filter(({ base }) => base.commit === sha)).toEqual([]);
  await world.check(pull.head.sha, { conclusion: 'action_required' });
});
