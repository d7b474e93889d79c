import { launchChromium } from '../../support/chromium.ts';

function pathsOf({ runs, longest, detailed, failingCases, regressions }) {
  const night = runs.findLast(({ trigger }) => trigger === 'nightly');
  const timing = detailed.find(({ scene }) => scene === 'same');
  const { target, device } = longest.machine;
  return {
    Overview: '/',
    Runs: '/runs',
    'Run of a pull request': `/runs/${longest.runId}`,
    'Run of a night': `/runs/${night.id}`,
    Job: `/jobs/${longest.id}`,
    'Job, cases': `/jobs/${longest.id}?tab=cases`,
    'Job, log': `/jobs/${longest.id}?tab=log`,
    'Job, timings': `/jobs/${timing.id}?tab=timings`,
    Case: `/case?${new URLSearchParams({ name: failingCases[0] })}`,
    Regressions: '/regressions',
    Regression: `/regressions/${regressions[0]}`,
    Bisection: `/bisections/${regressions[0]}`,
    Support: '/support',
    Fleet: '/fleet',
    Device: `/fleet/${target}/${encodeURIComponent(device.id)}`,
    Actions: '/actions',
    'Sign in': '/sign-in',
  };
}

/** In Chromium, from asking for a page until it has a heading and no part of it is loading. */
export async function timePages({ lab, generated, repeat }) {
  const browser = await launchChromium();
  try {
    const context = await browser.newContext({ baseURL: lab.url });
    await context.request.post('/api/session', { data: { secret: lab.adminToken } });
    const page = await context.newPage();
    const times = {};
    for (const [name, path] of Object.entries(pathsOf(generated))) {
      const address = new URL(path, lab.url);
      address.searchParams.set('repository', generated.repository);
      times[name] = await repeat(async () => {
        await page.goto(address.href);
        const shown = await page.waitForFunction(
          () =>
            document.querySelector('h1') &&
            !document.querySelector('.loading') &&
            performance.now(),
        );
        if (await page.getByText('This could not be shown').count())
          throw new Error(`${name} failed.`);
        return shown.jsonValue();
      });
    }
    return times;
  } finally {
    await browser.close();
  }
}
