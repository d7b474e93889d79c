import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { miniGgmlGate } from '../../support/mini-ggml.ts';
import { QUEUE_BACKENDS, serviceVariables } from '../../support/services.ts';
import { scratchFolder } from '../../support/vklab.ts';
import {
  createTestLab,
  expectPlantedBug,
  PATIENCE,
  processesOf,
  reportOf,
  urlOf,
} from './test-lab.ts';

const { folder, repo, start } = await createTestLab();
await repo.branch('two', { 'vklab.yml': 'targets:\n  first:\n  second:\n' });

/** `vklab serve` on a data folder of its own. Agents keep theirs, and their builds, between labs. */
async function serve(services: Record<string, string> = {}) {
  const data = randomUUID();
  const tokens = { VKLAB_TOKEN: randomUUID(), VKLAB_JOIN_TOKEN: randomUUID() };
  const env = { VKLAB_LEASE_SECONDS: '4', ...services, ...tokens };
  let orchestrator = start(data, ['serve', '--port', '0'], env);
  const url = await urlOf(orchestrator);
  const client = { VKLAB_URL: url, VKLAB_TOKEN: tokens.VKLAB_TOKEN };
  return {
    url,
    data: join(folder, data),
    command: (...args: string[]) => start('client', args, client),
    stop: (signal?: NodeJS.Signals) => orchestrator.stop(signal),
    async restart() {
      orchestrator = start(data, ['serve', '--port', new URL(url).port], env);
      await urlOf(orchestrator);
    },
    async join(name: string) {
      const { VKLAB_JOIN_TOKEN } = tokens;
      const agent = start(name, ['agent', '--url', url, '--name', name], { VKLAB_JOIN_TOKEN });
      await agent.says(/waiting for tasks/);
      return agent;
    },
    /** Submits the planted bug, and waits until that many test programs are in mid-run. */
    async hold(programs: number, ...args: string[]) {
      const gate = miniGgmlGate(await scratchFolder());
      const held = ['--env', `MINI_GGML_GATE=${gate.env.MINI_GGML_GATE}`];
      const run = this.command('run', '--head', 'planted', '--json', ...held, ...args);
      return { gate, run, pids: await gate.reached(programs) };
    },
  };
}

const pidsOf = async (name: string) =>
  (await processesOf(join(folder, name))).map(({ pid }) => pid);

describe.each(QUEUE_BACKENDS)('with the queues in %s', (backend) => {
  test("two agents share a run's jobs, and one takes over when the other is killed", async () => {
    const lab = await serve(await serviceVariables(backend));
    const [doomed] = await Promise.all([lab.join('a'), lab.join('b')]);
    const { gate, run, pids } = await lab.hold(2, '--base', 'two');
    for (const name of ['a', 'b']) {
      expect((await pidsOf(name)).filter((pid) => pids.includes(pid))).toHaveLength(1);
    }

    await doomed.stop('SIGKILL');
    await expect.poll(() => pidsOf('a'), PATIENCE).toEqual([]);
    await gate.open();

    const report = await reportOf(run, 1);
    expectPlantedBug(report);
    expect(report.jobs.map(({ target }) => target)).toEqual(['first', 'second']);
    expect(report.jobs.map(({ attempts }) => attempts).sort()).toEqual([1, 2]);
  });
});

test.each([...QUEUE_BACKENDS, 'private' as const])(
  'a job outlives a killed orchestrator: %s services',
  async (backend) => {
    const lab = await serve(backend === 'private' ? {} : await serviceVariables(backend));
    await lab.join('a');
    const { gate, run } = await lab.hold(1);

    await lab.stop('SIGKILL');
    await gate.open();
    await lab.restart();

    const report = await reportOf(run, 1);
    expectPlantedBug(report);
    expect(report.jobs).toMatchObject([{ attempts: 1 }]);
    expect(await lab.stop()).toMatchObject({ exitCode: 0 });
    expect(await processesOf(lab.data)).toEqual([]);
  },
);

test('an agent hands its task back on SIGTERM, and is turned away once revoked', async () => {
  const lab = await serve({ ...(await serviceVariables()), VKLAB_LEASE_SECONDS: '3600' });
  const leaving = await lab.join('a');
  const { gate, run } = await lab.hold(1);
  const staying = await lab.join('b');

  expect(await leaving.stop()).toMatchObject({ exitCode: 0 });
  expect(await pidsOf('a')).toEqual([]);
  await gate.open();
  expectPlantedBug(await reportOf(run, 1));

  await lab.command('token', 'revoke', 'b').ending;
  expect(await staying.ending).toMatchObject({ exitCode: 2 });
  const stranger = start('b', ['agent', '--url', lab.url], { VKLAB_JOIN_TOKEN: 'wrong' });
  expect(await stranger.ending).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/\nvklab: .*Check VKLAB_JOIN_TOKEN\.$/),
  });
});
