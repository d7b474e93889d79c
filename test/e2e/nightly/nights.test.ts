import { describe, expect, test, vi } from 'vitest';
import { QUEUE_NAMES } from '../../../orchestrator/queues/queues.ts';
import { startGithubLab } from '../../orchestrator/github/github-lab.ts';
import { AT, configOf, REPOSITORY, startNightLab } from '../../orchestrator/nightly/night-lab.ts';
import { eventually } from '../../orchestrator/test-lab.ts';
import { GEFORCE, RADEON } from '../../support/fleet.ts';
import { git } from '../../support/git.ts';
import { QUEUE_BACKENDS } from '../../support/services.ts';

const jobOf = (run, target = 'default') => run.jobs.find((job) => job.target === target);

/** Such as `SCALE regressed`, once for each op. */
function changesIn({ result }) {
  return [...new Set(result.changes.map(({ name, change }) => `${name.split('(')[0]} ${change}`))];
}

describe('the base of a night', () => {
  test('is the last night that its own target judged', async () => {
    const targets = { nv: { device: { vendor: 'nvidia' } }, amd: { device: { vendor: 'amd' } } };
    const env = { VKLAB_DEVICE_WAIT_SECONDS: '2', VKLAB_LEASE_SECONDS: '5' };
    const lab = await startNightLab({ config: configOf({}, { targets }), env });
    await lab.serve(GEFORCE);
    const radeon = await lab.serve(RADEON);
    const start = await lab.commit({ broken: ['ADD'] });
    const first = await lab.night();
    expect(first).toMatchObject({ verdict: 'pass', notes: [expect.stringMatching(/first night/)] });
    expect(changesIn(jobOf(first, 'amd'))).toEqual(['ADD pre-existing']);

    await radeon.stop();
    const broken = await lab.commit({ broken: ['ADD', 'SCALE'] });
    const away = await lab.night();
    expect(changesIn(jobOf(away, 'nv'))).toContain('SCALE regressed');
    expect(jobOf(away, 'amd').result.verdict).toBe('unjudged');

    await radeon.resume();
    await lab.commit({ broken: ['ADD', 'SCALE'] });
    const back = await lab.night();
    expect(jobOf(back, 'nv')).toMatchObject({
      base: { commit: broken },
      result: { verdict: 'pass' },
    });
    expect(jobOf(back, 'amd').base.commit).toBe(start);
    expect(changesIn(jobOf(back, 'amd'))).toContain('SCALE regressed');
  });

  test('is never a commit that does not build, was narrowed or was dropped', async () => {
    const lab = await startNightLab();
    await lab.serve();
    await lab.night();
    await lab.commit({ builds: false });
    expect(jobOf(await lab.night()).result.reason).toBe('Head does not build.');
    const shared = await lab.commit({ broken: ['ROLL'] });
    const narrowed = { options: { selection: { ops: 'ADD' } } };
    expect((await lab.night(narrowed)).verdict).toBe('pass');
    const whole = jobOf(await lab.night());
    expect(whole.base.commit).toBe(lab.first);
    expect(changesIn(whole)).toEqual(['ROLL regressed']);

    const fix = await lab.commit();
    await lab.night();
    expect(jobOf(await lab.night(narrowed)).base.commit).toBe(fix);
    await git(lab.origin, 'reset', '--quiet', '--hard', shared);
    await lab.commit({ broken: ['ROLL'] });
    const forced = await lab.night();
    expect(forced.notes).toEqual([expect.stringMatching(`${fix.slice(0, 9)}.*force-push`)]);
    expect(jobOf(forced)).toMatchObject({ base: { commit: shared }, result: { verdict: 'pass' } });

    expect(await lab.call(`POST ${AT}/nights`, { base: fix })).toMatchObject({
      status: 400,
      body: { message: `The base, ${fix.slice(0, 9)}, is not an ancestor of main.` },
    });
    expect(changesIn(jobOf(await lab.night({ base: lab.first })))).toEqual(['ROLL regressed']);
  });
});

test('other runs go first, and a night still gets every fourth lease', async () => {
  const lab = await startNightLab({ config: configOf({ slice: 1200 }) });
  const agent = await lab.enrol();
  const night = await lab.startNight();
  await lab.runMatching(night, { jobs: [{ slices: { done: 0, total: 3 } }] });
  const side = await lab.side({ 'vklab.yml': '' });
  for (let index = 0; index < 7; index++) {
    const request = { repository: REPOSITORY, base: side, head: side };
    await lab.runMatching((await lab.call('POST /api/runs', request)).body, { jobs: [{}] });
  }
  const refusal = await lab.call(`POST ${AT}/nights`, {});
  expect(refusal).toMatchObject({
    status: 409,
    body: { message: expect.stringMatching(night.id) },
  });

  let order = '';
  while (order.length < 10) {
    const lease = await agent.lease();
    order += lease.spec.policy.slice ?? '-';
    await lease.complete(lab.evidenceOf(lease));
  }
  expect(order).toBe('---0---1-2');
  expect(jobOf(await lab.finished(night)).result).toMatchObject({
    verdict: 'pass',
    counts: { passed: 9 },
  });
});

test('a schedule follows its file, and a mistake there is a night that failed', async () => {
  const lab = await startNightLab({ config: configOf({ schedule: '0 3 * * *' }) });
  const shows = (shape) => eventually(async () => expect(await lab.nights()).toMatchObject(shape));
  await shows({ branch: 'main', schedule: { nextAt: '2027-03-02T03:00:00.000Z' } });

  await lab.commit({}, { 'vklab.yml': configOf({ schedule: '0 25 * * *' }) });
  lab.setTime('2027-03-02T03:01Z');
  const cause = expect.stringMatching(/^vklab\.yml line \d+: `nightly.schedule.*0 25/);
  await shows({ schedule: { problem: cause }, nights: [{ state: 'failed', reason: cause }] });

  const mended = configOf({ schedule: '0 6 * * *', timezone: 'Asia/Tokyo' });
  await lab.commit({}, { 'vklab.yml': mended });
  lab.setTime('2027-03-02T04:00Z');
  await shows({ schedule: { problem: null, nextAt: '2027-03-02T21:00:00.000Z' } });

  expect(await lab.call(`PUT ${AT}/remote`, { url: lab.origin, branch: 'gone' })).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining('has no branch gone') },
  });
  await lab.call(`DELETE ${AT}/remote`);
  await shows({ branch: null, schedule: null, nights: [{ state: 'failed' }] });
});

test('a repository that the GitHub App serves is followed with no remote of its own', async () => {
  const world = await startGithubLab({ config: configOf({ schedule: '0 * * * *' }) });
  const { lab, github } = world;
  await world.open();
  const nights = async () => (await lab.call(`GET ${AT}/nights`)).body;
  await eventually(async () => expect((await nights()).schedule).not.toBeNull());
  const commit = await world.commitOn('main', { later: 'yes' });
  github.advance(3700);
  await eventually(async () => {
    expect((await nights()).nights[0]).toMatchObject({ state: 'running', commit });
  });
});

test.each(QUEUE_BACKENDS)(
  'a job scheduler on %s sends its hints until it is replaced',
  async (backend) => {
    const lab = await startNightLab({ backend });
    await lab.server.close();
    const queues = await lab.openQueues();
    const hints = [];
    const step = { run: async (id) => void hints.push(id) };
    queues.work(Object.fromEntries(QUEUE_NAMES.map((name) => [name, step])));
    const everySecond = { lines: ['* * * * * *'], timezone: 'Europe/Berlin' };
    const countOf = (id) => hints.filter((hint) => hint === id).length;
    await queues.repeat('nights', 'org/one', everySecond);
    await queues.repeat('nights', 'org/two', everySecond);
    await vi.waitUntil(() => countOf('org/one') >= 2, { timeout: 60_000 });
    await queues.repeat('nights', 'org/one', { ...everySecond, lines: [] });
    const [one, two] = [countOf('org/one'), countOf('org/two')];
    await vi.waitUntil(() => countOf('org/two') >= two + 3, { timeout: 60_000 });
    expect(countOf('org/one')).toBeLessThanOrEqual(one + 1);
  },
);
