import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { PATIENCE } from '../lab/test-lab.ts';

/**
 * Someone with a browser of their own. Their test fails if a page throws, logs an error that
 * `excused` does not match, opens an alert or asks anything of another site.
 */
export async function visit(browser: Browser, url: string, options: BrowserContextOptions = {}) {
  const { origin } = new URL(url);
  const context = await browser.newContext({ baseURL: origin, ...options });
  context.setDefaultTimeout(PATIENCE.timeout);
  const page = await context.newPage();
  const troubles: string[] = [];
  const excused: RegExp[] = [];
  page.on('console', (message) => message.type() === 'error' && troubles.push(message.text()));
  page.on('pageerror', (error) => troubles.push(String(error)));
  page.on('dialog', (dialog) => {
    troubles.push(`A page opened a dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== origin) troubles.push(`Asked for ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(troubles.filter((text) => !excused.some((pattern) => pattern.test(text)))).toEqual([]);
  });
  await page.goto(url);
  return { page, excused };
}

export async function signIn(page: Page, token: string) {
  await page.getByLabel('Token').fill(token);
  await page.getByRole('button', { name: 'Sign in with a token' }).click();
  await page.getByText('Live', { exact: true }).waitFor();
}

export const heading = (page: Page, name: string | RegExp) =>
  page.getByRole('heading', { name, exact: true }).waitFor();

export const table = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

/** Presses a button that asks first, and gives its question. */
export async function ask(page: Page, action: string): Promise<Locator> {
  await page.getByRole('button', { name: action, exact: true }).click();
  return page.getByRole('dialog');
}

export async function act(page: Page, action: string, note?: string) {
  const dialog = await ask(page, action);
  if (note) await dialog.getByRole('textbox').fill(note);
  await dialog.getByRole('button', { name: action, exact: true }).click();
}

/** A hurried hand: both clicks come before the page can answer the first. */
export async function actTwice(page: Page, action: string, note?: string) {
  const dialog = await ask(page, action);
  if (note) await dialog.getByRole('textbox').fill(note);
  await dialog.getByRole('button', { name: action, exact: true }).evaluate((button) => {
    button.click();
    button.click();
  });
  await dialog.waitFor({ state: 'hidden' });
}

/** No table has a column that must be scrolled to. A matrix and a list of cases are meant to scroll. */
export async function expectColumnsInSight(page: Page) {
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  const cut = await page
    .locator('.scroller:not(.matrix, .long-table)')
    .evaluateAll((all) =>
      all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.ariaLabel),
    );
  expect.soft(cut, page.url()).toEqual([]);
}

/** Axe finds nothing serious, and the page is no wider than the screen. */
export async function expectAccessible(page: Page) {
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate<axe.AxeResults>(
    'axe.run({ resultTypes: ["violations"] })',
  );
  const serious = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  expect(passes.map(({ id }) => id)).toContain('color-contrast');
  expect.soft(serious, page.url()).toEqual([]);
  const overflow = await page.evaluate('document.documentElement.scrollWidth - innerWidth');
  expect.soft(overflow, page.url()).toBeLessThanOrEqual(0);
}
