import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createTestLab, expectPlantedBug, PATIENCE, reportOf, urlOf } from '../e2e/lab/test-lab.ts';
import { EDITS } from '../support/mini-ggml.ts';
import { serviceVariables } from '../support/services.ts';
import { freshBucket, lineTo, TOKENS } from './buckets.ts';

const { folder, repo, start } = await createTestLab();

test('two replicas with their own data folders judge a run, though one is killed', async () => {
  const { env: bucket, keys } = await freshBucket();
  const env = { ...(await serviceVariables('redis')), ...bucket };
  const serve = (name) => start(name, ['serve', '--port', '0'], env);
  const [first, second] = [serve('first'), serve('second')];
  const [url, secondUrl] = await Promise.all([urlOf(first), urlOf(second)]);
  const client = (...args) => start('client', args, { ...TOKENS, VKLAB_URL: url });
  async function ask(path) {
    const headers = { authorization: `Bearer ${TOKENS.VKLAB_TOKEN}` };
    return (await fetch(`${url}/api/${path}`, { headers })).text();
  }

  // The builder reaches the second replica through a balancer, and the device only the first.
  let chosen = secondUrl;
  const balancer = await lineTo(() => Number(new URL(chosen).port));
  const agent = (name, ...flags) => start(name, ['agent', '--name', name, ...flags], TOKENS);
  const agents = [
    agent('rack', '--url', `http://127.0.0.1:${balancer.port}`, '--build-only'),
    agent('board', '--url', url, '--no-build'),
  ];
  await Promise.all(agents.map((each) => each.says(/waiting for tasks/)));
  expect(await client('builders', 'approve', 'rack').ending).toMatchObject({ exitCode: 0 });

  await repo.edit(EDITS.breakScale);
  const running = client('run', '--json');
  const isStored = async () => (await ask('builds')).includes('"stored"');
  await vi.waitUntil(isStored, PATIENCE);
  await second.stop('SIGKILL');
  chosen = url;

  const run = await reportOf(running, 1);
  expectPlantedBug(run);
  const { jobs } = JSON.parse(await ask(`runs/${run.id}/summary`));
  const attempts = jobs[0].timeline;
  expect(attempts.map((it) => `${it.agent} ${it.ending}`)).toEqual([
    'rack built',
    'board completed',
  ]);
  const log = await ask(`jobs/${run.jobs[0].id}/log`);
  expect(Buffer.byteLength(log)).toBe(attempts[0].logBytes + attempts[1].logBytes);
  expect(log).toMatch(/Linking.*SCALE\(/s);
  const { builds } = JSON.parse(await ask('builds'));
  const archives = builds.map(({ archive }) => `bundles/${archive.sha256}`);
  expect(archives).toHaveLength(2);
  expect(await keys('bundles/')).toEqual(expect.arrayContaining(archives));
  for (const replica of ['first', 'second']) {
    const kept = await readdir(join(folder, replica));
    expect(kept.filter((name) => /logs|bundles|tokens|spool/.test(name))).toEqual([]);
  }
});
