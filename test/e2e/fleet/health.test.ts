import { readdir, readFile } from 'node:fs/promises';
import getPort from 'get-port';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fleetSchema } from '../../../core/protocol/fleet.ts';
import { launchChromium } from '../../support/chromium.ts';
import { BACKEND_SOURCE } from '../../support/mini-ggml.ts';
import { act, signIn, visit } from '../dashboard/visitor.ts';
import { startEmulatedGithub, WHERE } from '../github/emulated-github.ts';
import { createTestLab, expectRefusal, PATIENCE, urlOf } from '../lab/test-lab.ts';

const PULL_REQUESTS = 20;
const VKLAB_TOKEN = 'admin-token-of-this-test-lab';
const VKLAB_JOIN_TOKEN = 'join-token-of-this-test-lab';

/**
 * The fault that makes a false red: memory that is bad only where base does not reach. The probe's
 * check misses it too.
 */
const BAD_MEMORY = `
    if (getenv("GGML_BAD_MEMORY") && BUFFER_BYTES > 1 << 20 && node.op == GGML_OP_ROLL) d[0] = -1000;`;
const withBadMemory = (text) => text.replace(/memcpy\(d, .*;/, `$&${BAD_MEMORY}`);
const withLargerBuffer = (pages) => (text) =>
  text.replace('= 1 << 20;', `= ${256 + pages} * 4096;`);

const { folder, repo, start } = await createTestLab();

/** One entry for each time that any attempt's log tells of a build. */
async function treesCompiledIn(logs) {
  const entries = await readdir(logs, { recursive: true, withFileTypes: true });
  const files = entries.filter((it) => it.isFile()).map((it) => `${it.parentPath}/${it.name}`);
  const text = (await Promise.all(files.map((file) => readFile(file, 'utf8')))).join('\n');
  return [...text.matchAll(/^vklab: building \w+, tree (\w+)/gm)].map(([, tree]) => tree).sort();
}

async function expectQuarantineExplained(url: string) {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const { page } = await visit(browser, `${url}/fleet`);
  await signIn(page, VKLAB_TOKEN);
  await page
    .getByRole('row', { name: /Quarantined/ })
    .getByRole('link', { name: /llvmpipe/ })
    .click();
  const banner = page.locator('.banner');
  await banner.getByRole('link', { name: 'Its latest retrial failed' }).waitFor();
  expect(await banner.innerText()).toContain('What to do: Drain it');
  await act(page, 'Drain');
  await banner.getByText('The lab tries nothing while it is drained.').waitFor();
}

test(`one faulty agent of three makes none of ${PULL_REQUESTS} clean pull requests red`, async () => {
  const port = String(await getPort({ host: '127.0.0.1' }));
  const url = `http://127.0.0.1:${port}`;
  const github = await startEmulatedGithub(repo, url);
  const tokens = { VKLAB_TOKEN, VKLAB_JOIN_TOKEN };
  await urlOf(start('lab', ['serve', '--port', port], { ...github.variables, ...tokens }));
  const client = (...args) => start('client', args, { VKLAB_URL: url, VKLAB_TOKEN });
  const output = async (...args) => (await client(...args).ending).stdout;
  const join = (name, env = {}) =>
    start(name, ['agent', '--url', url, '--name', name], { VKLAB_JOIN_TOKEN, ...env }).says(
      /checked a device/,
    );
  // Among equals the eldest and the warmest gets a task, so the faulty GPU is sure to get its share.
  await join('faulty', { GGML_BAD_MEMORY: '1' });
  await Promise.all([join('left'), join('right')]);
  expect(await output('builders', 'approve', 'faulty')).toMatch(/^faulty now builds for/);

  await github.push('main');
  await repo.commit({ [BACKEND_SOURCE]: withBadMemory });
  await github.push('main');
  const heads = [];
  for (let number = 1; number <= PULL_REQUESTS; number += 1) {
    const head = `clean-${number}`;
    await repo.branch(head, { [BACKEND_SOURCE]: withLargerBuffer(number) });
    heads.push(await github.push(head));
    await github.rest.pulls.create({ ...WHERE, title: head, head, base: 'main' });
  }
  for (const ref of heads) {
    const conclusions = await vi.waitUntil(
      async () => {
        const { data } = await github.rest.checks.listForRef({ ...WHERE, ref, filter: 'all' });
        const all = data.check_runs.map(({ conclusion }) => conclusion);
        return all.length >= 2 && all.every(Boolean) && all;
      },
      { timeout: 4 * PATIENCE.timeout, interval: 250 },
    );
    expect(conclusions).toEqual(['success', 'success']);
  }

  const { agents } = fleetSchema.parse(JSON.parse(await output('devices', '--lab', '--json')));
  const fitness = Object.fromEntries(agents.map(({ name, devices }) => [name, devices[0].fitness]));
  const reason = expect.stringMatching(/It failed \d+ cases that its peer on (left|right) passed/);
  expect(fitness).toMatchObject({
    left: { state: 'fit', strikes: [] },
    right: { state: 'fit', strikes: [] },
    faulty: { state: 'quarantined', quarantine: { reason } },
  });

  // Base and each head was built once, by the lab's record and by the agents' logs.
  const { builds } = JSON.parse(await output('builders', 'builds', '--json'));
  const trees = [...new Set(builds.map(({ tree }) => tree))].sort();
  expect([builds.length, trees.length]).toEqual([PULL_REQUESTS + 1, PULL_REQUESTS + 1]);
  expect(await treesCompiledIn(`${folder}/lab/logs`)).toEqual(trees);

  await expectRefusal(client('drain', 'nowhere'), 'No agent or device is called "nowhere"');
  expect(await output('drain', 'LEFT', '--reason', 'new fans')).toMatch(
    /^Drained llvmpipe.* on left/,
  );
  expect(await output('devices', '--lab')).toMatch(/drained by/);
  expect(await output('resume', 'faulty', 'llvm')).toMatch(
    /^Resumed llvmpipe.* on faulty.*stays quarantined/,
  );
  expect(await output('devices', '--lab')).toMatch(/quarantined/);
  await expectQuarantineExplained(url);
}, 900_000);
