import { expect, test } from 'vitest';
import { eventually } from '../../orchestrator/test-lab.ts';
import { signedIn, visitorOf } from '../../support/visitor.ts';
import { startLabWithPeople } from './people.ts';

const viewerOf = async (visitor) => (await visitor.call('GET /api/session')).body;

test('rights come from the repository, and go when they go there', async () => {
  const world = await startLabWithPeople();
  const { github, lab } = world;
  await world.setPrivate(true);
  const maintainer = await world.signIn('maintainer', '/runs?q=a');
  expect(maintainer.landedOn).toBe('/runs?q=a');
  expect(await viewerOf(maintainer)).toMatchObject({
    user: { name: 'maintainer', via: 'github' },
    rights: { read: ['org/ggml'], act: ['org/ggml'], operate: true },
  });
  const reader = await world.signIn('reader', '//elsewhere.invalid');
  expect(reader.landedOn).toBe('/');
  expect((await viewerOf(reader)).rights).toEqual({ read: ['org/ggml'], act: [], operate: false });
  const stranger = await world.signIn('stranger');
  expect(stranger.landedOn).toMatch(/^\/#sign-in-failed=stranger has no role/);
  expect((await viewerOf(stranger)).user).toBeNull();
  const stored = JSON.stringify([lab.logLines, await lab.sql('SELECT * FROM "Person", "Session"')]);
  expect(stored).not.toContain('ghu_');

  // Everyone can read a public repository on GitHub, which must not open a lab that is not public.
  await world.setPrivate(false);
  expect((await reader.call('GET /api/fleet')).status).toBe(403);

  github.advance(301);
  github.faults.push({ on: /permission/, status: 502 });
  expect((await maintainer.call('GET /api/runs')).status).toBe(503);
  github.advance(301);
  expect((await maintainer.call('GET /api/runs')).status).toBe(200);
  github.oauth.ids.maintainer = 99;
  github.advance(301);
  expect((await viewerOf(maintainer)).rights).toEqual({ read: [], act: [], operate: false });
});

test('a sign-in ends only in the browser that began it, and only once', async () => {
  const world = await startLabWithPeople();
  await world.setPrivate(true);
  const [own, other, fresh] = [1, 2, 3].map(() => visitorOf(world.lab));
  const callback = await world.consent(own, 'maintainer');
  const begun = [...own.cookies];
  await world.consent(other, 'reader');
  const outcomeOf = async (visitor) => {
    const { headers } = await visitor.call(callback);
    return [decodeURIComponent(headers.get('location')), (await viewerOf(visitor)).user?.name];
  };
  expect(await outcomeOf(other)).toEqual([expect.stringMatching(/began elsewhere/), undefined]);
  expect(await outcomeOf(fresh)).toEqual([expect.stringMatching(/began elsewhere/), undefined]);
  expect(await outcomeOf(own)).toEqual(['/', 'maintainer']);
  for (const [name, value] of begun) fresh.cookies.set(name, value);
  expect(await outcomeOf(fresh)).toEqual([expect.stringMatching(/code is wrong/), undefined]);
});

test("a fork's commit is approved and re-run from the dashboard, and its checks follow", async () => {
  const world = await startLabWithPeople();
  await world.setPrivate(true);
  const [maintainer, reader] = [await world.signIn('maintainer'), await world.signIn('reader')];
  const pull = await world.open({ by: 'stranger' });
  const { sha } = pull.head;
  const [waiting] = await world.runs();
  const summaryOf = async (id) => (await reader.call(`GET /api/runs/${id}/summary`)).body;
  const successorOf = (id) =>
    eventually(async () => {
      const { childIds } = await summaryOf(id);
      expect(childIds).toHaveLength(1);
      return summaryOf(childIds[0]);
    });
  expect(await summaryOf(waiting.id)).toMatchObject({
    pull: 1,
    branch: 'topic-1',
    author: 'stranger',
    commit: sha,
    actions: ['approve', 'cancel'],
  });

  const approve = `POST /api/runs/${waiting.id}/approve`;
  expect((await reader.call(approve, { commit: sha })).status).toBe(403);
  expect((await maintainer.call(approve, { commit: '0'.repeat(40) })).status).toBe(409);
  expect((await maintainer.call(`POST /api/runs/${waiting.id}/rerun`)).status).toBe(409);
  expect((await maintainer.call(approve, { commit: sha })).status).toBe(200);
  const approved = await successorOf(waiting.id);
  expect(approved).toMatchObject({ state: 'queued', trust: 'untrusted' });
  const { body: record } = await maintainer.call(`GET /api/actions?subject=${waiting.id}`);
  expect(record.actions.map(({ by, action, status }) => `${by} ${action} ${status}`)).toEqual([
    'maintainer approve 200',
    'maintainer rerun 409',
    'maintainer approve 409',
    'reader approve 403',
  ]);

  await maintainer.call(`POST /api/runs/${approved.id}/cancel`);
  await (await signedIn(world.lab)).call(`POST /api/runs/${approved.id}/rerun`);
  const repeat = await successorOf(approved.id);
  expect(repeat).toMatchObject({ trigger: 'pull-request', state: 'queued', trust: 'untrusted' });
  await eventually(async () => {
    world.github.advance(5);
    expect(world.checksOn(sha).at(-1).details_url).toBe(`http://lab.invalid/runs/${repeat.id}`);
  });

  // Cancelling a commit that waits must not turn a re-run into its approval.
  await world.push(pull);
  const unapproved = (await world.runs()).at(-1);
  await maintainer.call(`POST /api/runs/${unapproved.id}/cancel`);
  await maintainer.call(`POST /api/runs/${unapproved.id}/rerun`);
  expect((await successorOf(unapproved.id)).state).toBe('awaiting-approval');
  expect((await maintainer.call(`POST /api/runs/${unapproved.id}/rerun`)).status).toBe(409);
});
