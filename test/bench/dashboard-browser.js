import { gzipSync } from 'node:zlib';
import Table from 'cli-table3';
import { median, quantile, sum } from 'simple-statistics';
import { launchChromium } from '../support/chromium.ts';

const SCRIPT_LIMIT_KB = 250;
const FILTER_LIMIT_MS = 100;
const ROUNDS = 10;

/** Each changes what the table shows, and an empty one brings back every case. */
const FILTERS = [
  ['Parameters', 'type_a=q4_K n=1'],
  ['Parameters', 'f32'],
  ['Parameters', ''],
  ['Op', 'MUL_MAT'],
  ['Outcome', 'failed'],
  ['Op', ''],
  ['Outcome', ''],
];

/** Measures in Chromium what the API's timings leave out, and tells whether it is within its limits. */
export async function measureInBrowser({ url, adminToken: secret }, { detailed, longest }) {
  const browser = await launchChromium();
  try {
    const context = await browser.newContext({ baseURL: url });
    await context.request.post('/api/session', { data: { secret } });
    const page = await context.newPage();
    const kilobytes = await scriptOfFirstPage(page);
    const filtering = await timeFilters(page, longest);
    const usual = detailed.find(({ scene }) => scene === 'pass');
    const head = ['In Chromium', 'Median ms', 'p95 ms'];
    const table = new Table({ head, style: { head: [], border: [], compact: true } });
    for (const [name, times] of [
      ['Baseline: a frame with no change', filtering.idle],
      [`Filter ${filtering.cases}`, filtering.times],
      ['Baseline: open a usual log', await timeLog(page, usual)],
      ['Open the 100 MB log', await timeLog(page, longest)],
    ]) {
      table.push([name, ...[median(times), quantile(times, 0.95)].map(Math.round)]);
    }
    console.log(table.toString());
    console.log(`The first page loads ${Math.round(kilobytes)} KB of gzipped script.`);
    const fits = kilobytes <= SCRIPT_LIMIT_KB && quantile(filtering.times, 0.95) <= FILTER_LIMIT_MS;
    const limits = `${FILTER_LIMIT_MS} ms at p95, and ${SCRIPT_LIMIT_KB} KB`;
    console.log(`Filters and script are ${fits ? 'within' : 'NOT within'} ${limits}.`);
    return fits;
  } finally {
    await browser.close();
  }
}

async function scriptOfFirstPage(page) {
  const scripts = [];
  const note = (response) => {
    if (response.request().resourceType() === 'script') scripts.push(response.body());
  };
  page.on('response', note);
  await page.goto('/');
  await page.getByRole('region', { name: 'Latest runs' }).waitFor();
  page.off('response', note);
  return sum((await Promise.all(scripts)).map((body) => gzipSync(body).length)) / 1000;
}

async function timeFilters(page, job) {
  await page.goto(`/jobs/${job.id}?tab=cases`);
  const cases = await page.locator('main output').innerText();
  const [idle, times] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [label, value] of FILTERS) {
      const field = page.getByLabel(label, { exact: true });
      idle.push(await field.evaluate(untilPainted, null));
      times.push(await field.evaluate(untilPainted, value));
    }
  }
  return { cases, idle, times };
}

/** Runs in the page: from the field's event to the end of the frame that shows the new rows. */
async function untilPainted(field, value) {
  const began = performance.now();
  if (value !== null) {
    const rows = document.querySelector('main tbody');
    const replaced = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!rows.isConnected) resolve(observer.disconnect());
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
    // React notices only a value that is set behind its back, as typing does.
    Reflect.set(Object.getPrototypeOf(field), 'value', value, field);
    field.dispatchEvent(new Event('change', { bubbles: true }));
    await replaced;
  }
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - began;
}

/** From asking for the page, with its scripts in the browser's cache, to its first line of log. */
async function timeLog(page, job) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    await page.goto(`/jobs/${job.id}?tab=log`);
    const shown = await page.waitForFunction(
      () => document.querySelector('.line') && performance.now(),
    );
    times.push(await shown.jsonValue());
  }
  return times;
}
