import { expect, test } from 'vitest';
import { script } from '../scripted-judge.ts';
import { BACKEND, startGithubLab, titled } from './github-lab.ts';

const WAITING = { conclusion: 'action_required', ...titled(/approval/) };
const SLOWER = {
  timings: [
    {
      name: 'Tiny-Q4.gguf(test=tg128)',
      subject: 'model',
      result: 'slower',
      ratio: 1.25,
      pairs: 9,
      base: { microseconds: 80, work: null },
      head: { microseconds: 100, work: null },
      grew: [],
      interval: null,
      sensitivity: null,
      doubt: null,
      problem: null,
    },
  ],
  timingSummary: {
    timed: 1,
    geometricMean: 1.25,
    best: 1.25,
    worst: 1.25,
    shareSlower: 1,
    shareFaster: 0,
    sensitivity: { typical: 0.02, worst: 0.02 },
    seconds: { base: 1, head: 1 },
  },
};
const live = async (world) => (await world.runs()).filter(({ state }) => state === 'queued');

test("an outsider's commit runs only once that very commit is approved, and then untrusted", async () => {
  const world = await startGithubLab();
  const files = { [BACKEND]: 'mine', 'vklab.yml': 'trust: { approval: never }' };
  const pull = await world.open({ by: 'outsider', files });
  await world.check(pull.head.sha, WAITING);
  await world.say(pull, '/vklab approve', 'outsider');
  await world.say(pull, '/vklab approve', 'reader');
  await world.say(pull, '/vklab run -o ADD');
  await world.comment('needs approval first');
  expect(await live(world)).toEqual([]);

  await world.say(pull, 'Looks fine.\r\n/vklab approve');
  await world.check(pull.head.sha, { status: 'queued' });
  expect(await live(world)).toMatchObject([{ trust: 'untrusted', baseTrust: 'trusted' }]);

  const reviewed = pull.head.sha;
  await world.push(pull);
  const check_run = await world.check(pull.head.sha, WAITING);
  await world.say(pull, `/vklab approve ${reviewed}`);
  await world.say(pull, '/vklab approve');
  await world.comment('may not be the one that was meant');
  const press = { action: 'requested_action', check_run, requested_action: check_run.actions[0] };
  await world.tell('check_run', press, 'outsider');
  await world.tell('check_run', { action: 'rerequested', check_run });
  expect(await live(world)).toEqual([]);
  await world.tell('check_run', press);
  expect(await live(world)).toMatchObject([
    { trust: 'untrusted', head: { commit: pull.head.sha } },
  ]);
});

test("the pusher counts as well as the author, and so does the base branch's policy", async () => {
  const world = await startGithubLab({ config: 'trust: { allow: "@Regular" }' });
  const own = await world.open({ by: 'owner' });
  await world.handled();
  await world.push(own, { by: 'outsider' });
  await world.open({ by: 'regular' });
  expect(await world.runs()).toMatchObject([
    { trust: 'trusted' },
    { trust: 'untrusted', state: 'awaiting-approval' },
    { trust: 'untrusted', state: 'queued' },
  ]);
});

test('an experiment is answered in the comment, and leaves the checks alone', async () => {
  const world = await startGithubLab();
  const agent = await world.lab.enrol();
  const pull = await world.open();
  await (await agent.lease()).complete(script('regression'));
  await world.check(pull.head.sha, { conclusion: 'failure' });

  await world.say(pull, '/vklab run --env LD_PRELOAD=evil');
  await world.comment("can't set `LD_PRELOAD`");
  await world.say(pull, '/vklab run nowhere');
  await world.comment('no target "nowhere"');
  await world.say(pull, '/vklab run default -o ADD --head-env GGML_VK_DISABLE_F16=1');
  const lease = await agent.lease();
  expect(lease.spec.policy.selection).toEqual({ ops: 'ADD' });
  expect([lease.spec.base.env, lease.spec.head.env]).toEqual([{}, { GGML_VK_DISABLE_F16: '1' }]);
  await lease.complete(script('pass', { reason: 'All of ADD passed.' }));
  expect(await world.comment('All of ADD passed.')).not.toContain('nowhere');
  await world.published(0);
  expect(world.checksOn(pull.head.sha).map(({ conclusion }) => conclusion)).toEqual([
    'failure',
    'failure',
  ]);

  await world.say(pull, '/vklab run');
  await world.check(pull.head.sha, { status: 'queued' });
  await world.say(pull, '/vklab cancel');
  await world.check(pull.head.sha, { conclusion: 'cancelled' });
  await world.change(pull, 'edited', {});
  expect(await live(world)).toEqual([]);
});

test('acceptance is on record, holds for one commit, and excuses no wrong result', async () => {
  const world = await startGithubLab();
  const agent = await world.lab.enrol();
  const pull = await world.open();
  const lostSupport = script('regression', { tolerated: 'pass', reason: 'ADD lost support.' });
  await (await agent.lease()).complete(lostSupport);
  await world.check(pull.head.sha, { conclusion: 'failure' });
  await world.say(pull, "/vklab accept it wasn't ever used, @all");
  await world.check(pull.head.sha, { conclusion: 'success' });
  await world.check(pull.head.sha, { conclusion: 'success' }, 'vklab / default');
  expect(await world.comment("wasn't ever used")).toMatch(/`maintainer` accepted.*@\u2060all/);

  await world.push(pull);
  await (await agent.lease()).complete(lostSupport);
  await world.check(pull.head.sha, { conclusion: 'failure' });

  await world.push(pull);
  await (await agent.lease()).complete(script('regression'));
  await world.say(pull, `/vklab accept ${pull.head.sha} trust me`);
  const summary = expect.stringContaining('trust me');
  await world.check(pull.head.sha, { conclusion: 'failure', output: { summary } });
});

test('`time` times a model of the config, and the comment has the table', async () => {
  const config = 'timing: { models: [/models/Tiny-Q4.gguf, /models/big.gguf] }';
  const world = await startGithubLab({ config });
  const pull = await world.open({ files: { 'README.md': 'Hello' } });
  const agent = await world.lab.enrol();
  agent.profile.suites = ['ops', 'timing'];
  await world.say(pull, '/vklab time --model tiny-q4');
  const lease = await agent.lease();
  const models = [{ source: '/models/Tiny-Q4.gguf' }];
  expect(lease.spec).toMatchObject({ suite: 'timing', policy: { ops: false, models } });
  await lease.complete(script('pass', SLOWER));
  expect(await world.comment('tg128')).toMatch(/^\|.*tg128.*25/m);
  expect(world.checksOn(pull.head.sha)).toMatchObject([{ conclusion: 'skipped' }]);
});
