import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchChromium } from '../../support/chromium.ts';
import { BACKEND_SOURCE, EDITS, miniGgmlGate, SCALE_SHADER } from '../../support/mini-ggml.ts';
import { startLabWithPeople } from '../access/people.ts';
import { createTestLab, PATIENCE, reportOf, urlOf } from '../lab/test-lab.ts';
import {
  act,
  actTwice,
  ask,
  expectAccessible,
  expectColumnsInSight,
  heading,
  signIn,
  table,
  visit,
} from './visitor.ts';

// The tests are one story, on one lab and its real agent, and each takes up where the last left off.

const LAPTOP = { viewport: { width: 1024, height: 768 } };
const NEW_TYPES = 600;

const { folder, repo, launch, start } = await createTestLab();
const gate = miniGgmlGate(folder);
const up = launch('lab', ['up', '--port', '0'], { MESA_NO_ERROR: '1' });
let browser: Browser;
let url: string;

function configOf(target: string) {
  const env = { ...gate.env, GGML_VK_DISABLE_FUSION: '1' };
  const targets = {
    [target]: { device: { type: 'cpu' }, env },
  };
  const nightly = { suites: ['ops'], variants: [], slice: 86_400 };
  return { 'vklab.yml': JSON.stringify({ targets, nightly }) };
}

/** SCALE gets 11 cases, and ADD many types that are not supported and one, `f32~`, that is. */
const MORE_CASES = {
  'tests/test-backend-ops.cpp': (text) => {
    const scales = [11, 12, 13, 14, 15].map((n) => `{GGML_OP_SCALE, "f32", ${n}, 2, 1},`);
    const types = [...Array.from({ length: NEW_TYPES }, (_, n) => `f32-${n}`), 'f32~'];
    const adds = types.map((type) => `{GGML_OP_ADD, "${type}", 1},`);
    return text.replace('CASES[] = {', `$&${[...adds, ...scales].join('\n')}`);
  },
  [BACKEND_SOURCE]: (text) => text.replace('"f32") == 0', `$& || node.type[3] == '~'`),
};

const afterComputing = (statements: string) => ({
  [BACKEND_SOURCE]: (text) =>
    `#include <unistd.h>\n${text.replace(/memcpy\(d, .*;/, `$&${statements}`)}`,
});

const tokenOf = async (kind: string) =>
  (await readFile(join(folder, 'lab/tokens', kind), 'utf8')).trim();

async function call(method: string, path: string) {
  const headers = { authorization: `Bearer ${await tokenOf('admin')}` };
  return (await fetch(`${url}/api/${path}`, { method, headers })).json();
}

async function open(path: string) {
  const visitor = await visit(browser, url + path, LAPTOP);
  await signIn(visitor.page, await tokenOf('admin'));
  return visitor;
}

async function runNight(edits, subject: string) {
  await repo.commit(edits, subject);
  const { exitCode, stderr } = await launch('lab', ['run', '--nightly']).ending;
  expect(exitCode, stderr).toBeLessThan(2);
}

const follow = (page: Page, name: string | RegExp) =>
  page.getByRole('link', { name, exact: true }).first().click();

async function timesOnRecord(action: string) {
  return (await call('GET', 'actions')).actions.filter((it) => it.action === action).length;
}

beforeAll(async () => {
  [browser, url] = await Promise.all([launchChromium(), urlOf(up)]);
  await gate.open();
  await runNight({ ...configOf('lavapipe'), ...MORE_CASES }, 'Configure the lab');
}, 300_000);

afterAll(() => browser.close());

test('an early red is shown as one, and leads to all of its cases and their lines', async () => {
  const release = join(folder, 'release');
  // A failure is confirmed at the first result that comes a second after it.
  const slowAfterScale = afterComputing(`
    if (node.op == GGML_OP_ROLL && node.x == 0) usleep(1200000);
    while (node.op == GGML_OP_ARANGE && access("${release}", F_OK) != 0) usleep(10000);`);
  await repo.branch('slow', { ...EDITS.breakScale, ...slowAfterScale });
  const command = start('lab', ['run', '--head', 'slow', '--suite', 'ops', '--json']);
  const { page } = await open('/runs');
  await follow(page, 'slow');

  await heading(page, 'Regression so far');
  expect(await page.locator('.banner').innerText()).toMatch(/lavapipe on llvmpipe/);
  expect(await page.locator('.failure > summary').innerText()).toMatch(/on llvmpipe/);
  await follow(page, 'and 5 more');
  await page.getByText(/^11 of \d+ cases$/).waitFor();
  await heading(page, 'Regression so far');
  await writeFile(release, '');
  await reportOf(command, 1);
  await heading(page, 'Regression');

  await page.getByLabel('Parameters').fill('bias=0');
  await page.getByText(/^3 of \d+ cases$/).waitFor();
  await page.getByLabel('Parameters').fill('scale=0');
  await page.getByText('No case fits').waitFor();

  await follow(page, 'Log');
  await page.getByLabel('Text to find in the log').fill('): FAIL');
  await page.keyboard.press('Enter');
  await page
    .locator('.line[aria-current]')
    .getByText(/SCALE\(.*\): FAIL/)
    .waitFor();

  await follow(page, 'Summary');
  await page.getByText('VKLAB_TOKEN').waitFor();
});

test('a crashed and a hung case lead to where head went down', async () => {
  const fatal = afterComputing(`
    if (node.op == GGML_OP_ROLL && node.x == 3) abort();
    if (node.op == GGML_OP_ROLL && node.x == 4) pause();`);
  await repo.branch('fatal', fatal);
  await repo.git('switch', '--quiet', 'fatal');
  await repo.git(
    'commit',
    '--quiet',
    '--amend',
    '--no-edit',
    '--author',
    'Bob <bob@example.invalid>',
  );
  await repo.git('switch', '--quiet', 'main');
  const options = ['--suite', 'ops', '-o', 'ROLL', '--hang-timeout', '2', '--json'];
  const { id } = await reportOf(start('lab', ['run', '--head', 'fatal', ...options]), 1);

  const { page } = await open(`/runs/${id}`);
  for (const [name, ending] of [
    [
      /^ROLL.*shift=3/,
      /head died: .*SIGABRT\nvklab: head went down in ROLL.*shift=3\), which crashed/,
    ],
    [
      /^ROLL.*shift=4/,
      /stopped head, as it gave no result.*\nvklab: head went down in ROLL.*shift=4\), which hung/,
    ],
  ]) {
    await follow(page, name);
    const picked = page.locator('.line[aria-current]');
    const before = picked.locator('xpath=preceding-sibling::*[1]');
    expect(`${await before.textContent()}\n${await picked.textContent()}`).toMatch(ending);
    await page.goBack();
  }
});

test('runs are found by several words, and an author by a whole name', async () => {
  const { runs } = await call('GET', 'runs?q=fatal');
  const { page } = await open('/runs');
  const rows = table(page, 'Latest runs').locator('tbody tr');
  for (const [words, found] of [
    ['Bo', 0],
    [`Bob ${runs[0].commit.slice(0, 7)}`, 1],
    ['Bob slow', 0],
  ]) {
    await page.getByLabel('Search').fill(words);
    await expect.poll(() => rows.count(), PATIENCE).toBe(found);
  }
});

test('two causes of one night get their own notes and steps', async () => {
  await repo.commit(EDITS.breakScale, 'Add a quarter');
  const otherTypes = (text) => text.replace(`== '~'`, `== '-'`);
  await repo.commit({ [BACKEND_SOURCE]: otherTypes }, 'Support other types');

  // With the device drained after the night's own job, the search for the causes waits.
  await rm(`${gate.env.MINI_GGML_GATE}.reached`);
  await rm(gate.env.MINI_GGML_GATE);
  const night = start('lab', ['run', '--nightly']);
  await gate.reached();
  const { page: fleet } = await open('/fleet');
  await actTwice(fleet, 'Drain');
  await gate.open();
  const { page } = await open('/regressions');
  await follow(page, /SCALE fail, and .* lost support/);
  await actTwice(page, 'Acknowledge', 'SCALE is mine');
  await heading(page, 'Acknowledged');
  await act(fleet, 'Resume');
  await night.ending;

  for (const [title, culprit] of [
    ['11 cases of SCALE fail', 'Add a quarter'],
    ['1 case of ADD lost support', 'Support other types'],
  ]) {
    await follow(page, 'Regressions');
    await follow(page, title);
    await page.getByText(new RegExp(`Caused by .* ${culprit}`)).waitFor();
    await heading(page, 'Open');
    await heading(page, 'Earlier note by admin');
    const steps = table(page, 'Bisection').getByRole('row');
    const confirmations = await steps.filter({ hasText: 'Confirm' }).allInnerTexts();
    expect(confirmations).toEqual([expect.stringMatching(`Bad.*${culprit}`)]);
    expect((await steps.allInnerTexts()).join()).not.toContain('Mixed');
    await expectColumnsInSight(page);
  }

  await table(page, 'Bisection')
    .getByRole('link', { name: /Check the ends/ })
    .click();
  await follow(page, 'A bisection');
  await page.getByRole('link', { name: 'Its night' }).waitFor();
  await follow(page, '1 case of ADD lost support');
  await actTwice(page, 'Bisect');
  await follow(page, 'Its run');
  await expectColumnsInSight(page);
  await page
    .getByRole('link', { name: 'Regressions', exact: true })
    .and(page.locator('[href*="repository="]'))
    .waitFor();
  for (const action of ['drain', 'acknowledge', 'bisect'])
    expect(await timesOnRecord(action)).toBe(1);
});

test('every change of support is there, losses first, also in the CSV', async () => {
  const { page } = await open('/support?tab=changes');
  await page.getByText(`${NEW_TYPES + 1} changes, losses first`).waitFor();
  const rows = table(page, 'Support gained and lost').locator('tbody tr');
  expect(await rows.first().innerText()).toMatch(/Lost 1 case.*f32~/s);
  await expectColumnsInSight(page);
  const saving = page.waitForEvent('download');
  await page.getByRole('button', { name: 'CSV' }).click();
  const csv = await readFile(await (await saving).path(), 'utf8');
  expect(csv.trim().split('\n')).toHaveLength(1 + NEW_TYPES + 1);

  await page.getByLabel('Change', { exact: true }).selectOption('gained-support');
  await page.getByLabel('Op or types').fill('add f32-59');
  await page.getByText(`11 of ${NEW_TYPES + 1} changes`).waitFor();
  await expectAccessible(page);
});

test('a case is found by parts of its name', async () => {
  const { page } = await open('/case');
  await page.getByLabel('Case', { exact: true }).fill('scale scale=0.5 bias=0');
  await page.getByText('1 case', { exact: true }).waitFor();
  await follow(page, /^SCALE\(.*4096/);
  await table(page, 'Outcomes').getByRole('columnheader', { name: 'First bad' }).waitFor();
  await expectColumnsInSight(page);
});

test('the overview follows a partial fix, a broken build and a renamed target', async () => {
  const { page } = await open('/');
  const targets = table(page, 'Targets');
  const partlyFixed = {
    [SCALE_SHADER]: (text) => text.replace('0.25', '(p.n < 1000 ? 0.0 : 0.25)'),
    [BACKEND_SOURCE]: (text) => text.replace(`== '-'`, `!= 0`),
  };
  await runNight(partlyFixed, 'Mend the small sizes');
  await targets.getByRole('cell', { name: '2 cases of SCALE fail', exact: true }).waitFor();
  await expectColumnsInSight(page);

  await runNight(EDITS.shaderError, 'Mistype the factor');
  await table(page, 'Open regressions').getByText('The build fails').waitFor();
  await targets.getByText('Does not build', { exact: true }).waitFor();

  const mended = (text) => text.replace(/undeclared_factor.*;/, 'p.x + p.y;');
  await runNight({ ...configOf('software'), [SCALE_SHADER]: mended }, 'Mend and rename');
  await heading(page, 'mini-ggml is healthy on its one target');
  await page.getByText('0 open regressions').waitFor();

  await page.goto('/regressions?state=fixed');
  await follow(page, '1 case of ADD lost support');
  await heading(page, 'What fixed it');
  await page.getByRole('listitem').getByText('Mend the small sizes').waitFor();
  await expectAccessible(page);
});

test('a dialog outlasts a change of the fleet, and the record names what was acted on', async () => {
  const joining = { VKLAB_JOIN_TOKEN: await tokenOf('join') };
  const spare = start('spare', ['agent', '--url', url, '--name', 'spare'], joining);
  await spare.says(/checked a device/);
  const { page } = await open('/fleet?tab=compare');
  const differences = await table(page, 'Differences').innerText();
  expect(differences).toContain('env.MESA_NO_ERROR');
  expect(differences).not.toMatch(/GGML_VK_|cmakeFlags/);

  await follow(page, 'Devices');
  await page.getByText(/a C\+\+ compiler, CMake, Ninja/).waitFor();
  await expectColumnsInSight(page);
  const own = table(page, 'Devices').locator('tbody tr', { hasNotText: 'spare,' });
  await own.getByRole('button', { name: 'Drain' }).click();
  await page.keyboard.type('A new');
  await spare.stop();
  await page.locator('tbody tr:first-child', { hasText: /Offline.*spare/s }).waitFor();
  await page.keyboard.type(' fan');
  await page.getByRole('dialog').getByRole('button', { name: 'Drain' }).press('Enter');
  await own.getByText('A new fan').waitFor();
  await own.locator('button:focus', { hasText: 'Resume' }).waitFor();
  await ask(page, 'Resume');
  await page.getByRole('dialog').waitFor();
  await page.keyboard.press('Escape');
  await own.locator('button:focus').waitFor();

  await start('lab', ['token', 'revoke', 'spare']).ending;
  const { runs } = await call('GET', 'runs?q=Mend+rename');
  await call('POST', `runs/${runs[0].id}/rerun`);
  await page.goto('/actions');
  await page.getByRole('row', { name: /Done revoke-\w+ (agent|token): spare/ }).waitFor();
  await page
    .getByRole('row', { name: /Refused rerun run: Mend and rename .* not repeated/ })
    .waitFor();
  await expectColumnsInSight(page);
});

test('a job that no device fits says what it wants, and its run is repeated once', async () => {
  const config = 'targets: { radeon: { device: { vendor: amd, os: win32 } } }';
  await repo.branch('elsewhere', { 'vklab.yml': config });
  await repo.branch('on-radeon', EDITS.harmless, 'elsewhere');
  start('lab', ['run', '--base', 'elsewhere', '--head', 'on-radeon']);
  const { page } = await open('/runs');
  await follow(page, 'on-radeon');
  await page.locator('.banner').getByText('which wants vendor: amd, os: win32').waitFor();

  await act(page, 'Cancel run');
  const before = await timesOnRecord('rerun');
  await actTwice(page, 'Re-run');
  await page.getByRole('link', { name: 'An earlier run' }).waitFor();
  expect(await timesOnRecord('rerun')).toBe(before + 1);
});

test('while GitHub is down, its users can sign out or use a token', async () => {
  const world = await startLabWithPeople();
  const { lab, github } = world;
  await world.setPrivate(true);
  const sessions = [await world.signIn('maintainer'), await world.signIn('maintainer')];
  github.advance(301);
  github.faults.push(...Array.from({ length: 100 }, () => ({ on: /permission/, status: 502 })));

  const { page } = await visit(browser, `${lab.server.url}/runs`);
  async function returnWith({ cookies }) {
    const own = [...cookies].map(([name, value]) => ({ name, value, url: lab.server.url }));
    await page.context().addCookies(own);
    await page.reload();
    await page.getByRole('alert').getByText('GitHub could not be asked').waitFor();
  }
  await returnWith(sessions[0]);
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByRole('alert').waitFor({ state: 'detached' });
  await heading(page, 'Sign in');

  await returnWith(sessions[1]);
  await signIn(page, lab.server.adminToken);
  await heading(page, 'Runs');
});
