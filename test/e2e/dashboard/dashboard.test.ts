import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchChromium } from '../../support/chromium.ts';
import { EDITS, MINI_CASES, miniGgmlGate, SCALE_SHADER } from '../../support/mini-ggml.ts';
import { createTestLab, PATIENCE, reportOf, urlOf } from '../lab/test-lab.ts';
import { act, ask, expectAccessible, heading, signIn, table, visit } from './visitor.ts';

const CONFIG = `
targets:
  lavapipe: { device: { type: cpu } }
nightly: { suites: ops, variants: [] }
`;

const MARKUP = '<img src=x onerror=alert(1)>';
const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true };

const { folder, repo, launch, start } = await createTestLab();
let up = launch('lab', ['up', '--port', '0']);
let browser: Browser;
let url: string;
let adminToken: string;

/** Two nights, between which a commit broke SCALE. */
beforeAll(async () => {
  [browser, url] = await Promise.all([launchChromium(), urlOf(up)]);
  adminToken = (await readFile(join(folder, 'lab/tokens/admin'), 'utf8')).trim();
  for (const [edits, subject, exitCode] of [
    [{ 'vklab.yml': CONFIG }, 'Configure the lab', 0],
    [EDITS.breakScale, 'Simplify the scale shader', 1],
  ] as const) {
    await repo.commit(edits, subject);
    const night = await launch('lab', ['run', '--nightly']).ending;
    expect(night.exitCode, night.stderr + night.stdout).toBe(exitCode);
  }
}, 300_000);

afterAll(() => browser.close());

async function visitAsAdmin(path: string, options?: BrowserContextOptions) {
  const visitor = await visit(browser, url + path, options);
  await signIn(visitor.page, adminToken);
  return visitor;
}

test("the printed link leads from the overview to a failing case's line in the log", async () => {
  const [link] = await up.says(/http\S+#sign-in=\S+/);
  const { page } = await visit(browser, link);
  await heading(page, 'mini-ggml has regressed on its one target');
  expect(page.url()).toBe(`${url}/`);
  await expectAccessible(page);

  await table(page, 'Targets').getByRole('link', { name: 'lavapipe' }).click();
  await page.getByText(/Caused by .* Simplify the scale shader/).waitFor();
  await expectAccessible(page);

  await table(page, 'Where it shows').getByRole('link', { name: 'lavapipe' }).click();
  const failing = page.locator('.failure').getByRole('link', { name: /^SCALE\(/ });
  const name = await failing.last().innerText();
  await expectAccessible(page);
  await failing.last().click();

  const line = table(page, 'Lines of the log').locator('[aria-current]');
  expect(await line.innerText()).toContain(name);
  expect(await line.innerText()).toMatch(/wrong-result.*FAIL/s);
  await expectAccessible(page);

  // The address alone brings the same line into sight.
  await page.reload();
  expect(await line.innerText()).toContain(name);
  const [view, place] = await Promise.all([
    table(page, 'Lines of the log').boundingBox(),
    line.boundingBox(),
  ]);
  expect(place.y).toBeGreaterThanOrEqual(view.y);
  expect(place.y + place.height).toBeLessThanOrEqual(view.y + view.height);

  await page.getByLabel('Text to find in the log').fill('ARANGE(');
  await page.keyboard.press('Enter');
  await line.getByText('ARANGE(').waitFor();
  await page.getByRole('button', { name: 'Next marked line' }).click();
  await line.getByText('wrong-result').waitFor();

  await page.getByRole('link', { name: 'Cases', exact: true }).click();
  await page.getByText(`${MINI_CASES.total} cases`, { exact: true }).waitFor();
  await page.getByLabel('Outcome').selectOption('failed');
  await page.getByText(`${MINI_CASES.scale} of ${MINI_CASES.total} cases`).waitFor();
  await page.getByLabel('Parameters').fill(name);
  await page.getByText(`1 of ${MINI_CASES.total} cases`).waitFor();
  await expectAccessible(page);

  await table(page, 'Cases').getByRole('link').click();
  await page.getByRole('link', { name: 'Its history' }).click();
  await table(page, 'Outcomes').getByText('Failed').waitFor();
  await expectAccessible(page);
});

test('a run is watched live to its verdict, and re-run', async () => {
  const { page } = await visitAsAdmin('/runs');
  await table(page, 'Latest runs').waitFor();
  const gate = miniGgmlGate(folder);
  await repo.branch('mended', { [SCALE_SHADER]: (text) => text.replace(' + 0.25', '') });
  const held = ['--env', `MINI_GGML_GATE=${gate.env.MINI_GGML_GATE}`];
  const command = start('lab', ['run', '--head', 'mended', '--json', ...held]);

  await table(page, 'Latest runs').getByRole('link', { name: 'mended' }).click();
  await gate.reached();
  await heading(page, 'Running');
  await expectAccessible(page);
  await table(page, 'Jobs').getByRole('link').click();
  const log = table(page, 'Lines of the log');
  await log.getByText(/head, tree/).waitFor();
  expect(await log.innerText()).not.toMatch(/SCALE\(.*OK/);

  await gate.open();
  await log
    .getByText(/SCALE\(.*OK/)
    .first()
    .waitFor();
  await heading(page, 'Pass');
  const { id } = await reportOf(command, 0);

  await page.getByRole('link', { name: 'mended' }).click();
  await table(page, 'Ops by target')
    .getByRole('link', { name: /Fixed 6/ })
    .waitFor();
  await act(page, 'Re-run');
  const parent = page.getByRole('link', { name: 'An earlier run' });
  expect(await parent.getAttribute('href')).toBe(`/runs/${id}`);
  await heading(page, 'Pass');
  await expectAccessible(page);
});

test('a drain is refused to a token that may only submit, and allowed to an admin', async () => {
  const { stdout: token } = await start('lab', ['token', 'create', 'contributor']).ending;
  const { page } = await visit(browser, `${url}/fleet`);
  await heading(page, 'Sign in');
  await expectAccessible(page);
  await signIn(page, token);

  const refusal = await ask(page, 'Drain');
  expect(await refusal.getByRole('alert').innerText()).toMatch(/needs an admin's token/);
  expect(await refusal.getByRole('button', { name: 'Drain' }).isDisabled()).toBe(true);
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  const { page: admin } = await visitAsAdmin('/fleet');
  await act(admin, 'Drain', MARKUP);
  await table(page, 'Devices').getByText(MARKUP).waitFor();
  await act(admin, 'Resume');
  await table(page, 'Devices').getByText('Idle').waitFor();

  await admin.goto('/actions');
  await admin
    .getByRole('row', { name: /Done drain agent: .+ admin/ })
    .getByText(MARKUP)
    .waitFor();
  await expectAccessible(admin);
});

test("the lab's own refusal is shown, for a session that ended while the page was open", async () => {
  const { page, excused } = await visitAsAdmin('/regressions');
  excused.push(/status of 401/);
  await table(page, 'Tracked regressions').getByRole('link').click();
  await act(page, 'Acknowledge', 'A fix is on its way');
  await heading(page, 'Acknowledged');

  // Reads are held, as a live one would meet the refusal first and bring the sign-in page.
  await page.route('/api/**', (route) => route.request().method() === 'GET' || route.continue());
  const dialog = await ask(page, 'Bisect');
  await page.context().clearCookies();
  await dialog.getByRole('button', { name: 'Bisect' }).click();
  expect(await dialog.getByRole('alert').innerText()).toMatch(/sign in|token/i);
});

test('markup stays text on a page, and a formula in CSV', async () => {
  const branch = '=HYPERLINK("x")<b>bold</b>';
  await repo.branch(branch, { [SCALE_SHADER]: (text) => `${text}\n#error ${MARKUP}\n` });
  const { id, jobs } = await reportOf(start('lab', ['run', '--head', branch, '--json']), 1);

  const { page } = await visitAsAdmin(`/runs/${id}`);
  await heading(page, branch);
  await page.goto(`/jobs/${jobs[0].id}?${new URLSearchParams({ tab: 'log', case: MARKUP })}`);
  await heading(page, MARKUP);
  await table(page, 'Lines of the log')
    .getByText(/onerror/)
    .first()
    .waitFor();
  expect(await page.locator('main').locator('img, b').count()).toBe(0);

  await page.getByRole('link', { name: 'Runs', exact: true }).click();
  await page.getByLabel('Search').fill('hyperlink');
  const rows = table(page, 'Latest runs').locator('tbody tr');
  await expect.poll(() => rows.count(), PATIENCE).toBe(1);
  const saving = page.waitForEvent('download');
  await page.getByRole('button', { name: 'CSV' }).click();
  const [titles, row] = (await readFile(await (await saving).path(), 'utf8')).split('\n');
  expect(titles).toMatch(/^\uFEFFVerdict,Run,/);
  expect(row).toContain(`Regression,"'=HYPERLINK(""x"")<b>bold</b>",${id}`);
});

test('an unknown id or address gets a page that says where to go', async () => {
  const { page, excused } = await visitAsAdmin('/nowhere');
  excused.push(/status of 40[04]/);
  await heading(page, 'No such page');
  for (const what of ['run', 'job', 'regression', 'bisection']) {
    await page.goto(`/${what}s/unknown`);
    await heading(page, `No such ${what}`);
  }
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Search the runs' }).click();
  await table(page, 'Latest runs').waitFor();

  await page.goto('/runs?before=mangled');
  await page.getByRole('link', { name: 'Clear the filters' }).click();
  await table(page, 'Latest runs').waitFor();
});

test('the pages work on a dark phone, and by keyboard', async () => {
  const { page } = await visitAsAdmin('/', { ...PHONE, colorScheme: 'dark' });
  const tour = [
    ['Nights', 'Nights'],
    ['Trends', 'lavapipe'],
    ['Badges', 'Badges'],
    ['Support', 'Ops'],
    ['SCALE', 'Types of SCALE'],
    ['Regressions', 'Tracked regressions'],
    ['Flakiest cases', 'Flakiest cases'],
    ['Fleet', 'Devices'],
    [/^llvmpipe/, 'Limits and environment'],
    ['Runs', 'Latest runs'],
    ['Night: Configure the lab', 'Ops by target'],
    ['lavapipe', 'What ran'],
    ['Environment', 'Environment'],
  ] as const;
  for (const [name, title] of tour) {
    await page.getByRole('link', { name, exact: true }).first().press('Enter');
    await heading(page, title);
    await expectAccessible(page);
  }
});

test('a page says that the lab is gone, and catches up when it is back', async () => {
  const { page, excused } = await visitAsAdmin('/runs');
  excused.push(/net::ERR_/, /status of 503/);
  await table(page, 'Latest runs').waitFor();
  await up.stop();
  await page.getByText('Reconnecting').waitFor();

  // The page can get no hint of a run that a lab of the command's own judges.
  await repo.branch('meanwhile', { 'notes.txt': 'Nothing' });
  await reportOf(start('lab', ['run', '--head', 'meanwhile', '-o', 'ADD', '--json']), 0);
  up = launch('lab', ['up', '--port', new URL(url).port]);

  await page.getByText('Live', { exact: true }).waitFor();
  await page.getByRole('row', { name: /Pass meanwhile/ }).waitFor();
});
