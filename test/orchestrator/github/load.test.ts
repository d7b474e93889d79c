import { expect, test } from 'vitest';
import { startGithubLab } from './github-lab.ts';

const TARGETS = [...'abcdefgh'];

// With no device and no wait for one, each job is unjudged at once and needs no agent.
test('50 pull requests in an hour on 8 targets get all their checks inside the limits', async () => {
  const config = `targets: { ${TARGETS.map((name) => `${name}: {}`).join(', ')} }`;
  const env = { VKLAB_DEVICE_WAIT_SECONDS: '0', VKLAB_GITHUB_POLL_SECONDS: '600' };
  const world = await startGithubLab({ config, env });
  const { github } = world;
  const started = github.now();
  for (let opened = 1; opened <= 50; opened++) {
    await world.open();
    await world.handled();
    github.advance((started + opened * 72_000 - github.now()) / 1000);
  }
  await world.published(2);

  const names = ['vklab', ...TARGETS.map((name) => `vklab / ${name}`)];
  for (const { head } of github.pulls) {
    const checks = world.checksOn(head.sha).map(({ name, conclusion }) => [name, conclusion]);
    expect(checks.sort()).toEqual(names.map((name) => [name, 'action_required']).sort());
  }
  expect(github.breaches).toEqual([]);
  expect(github.writes.at(-1) - started).toBeLessThan(80 * 60_000);
});
