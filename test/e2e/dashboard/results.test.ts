import { expect, onTestFinished, test } from 'vitest';
import { startLab } from '../../orchestrator/test-lab.ts';
import { launchChromium } from '../../support/chromium.ts';
import { GEFORCE, RADEON } from '../../support/fleet.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';
import { expectAccessible, signIn, table, visit } from './visitor.ts';

const sideThat = (does?: string) => ({
  cases: casesOf('ADD', 3, () => ({ does, pipelines: { add: '' } })),
  harness: 'works',
});

/** The page of a run in which ADD broke on each of these GPUs, as a phone shows it. */
async function openBrokenRun(devices) {
  const [browser, lab] = await Promise.all([launchChromium(), startLab()]);
  onTestFinished(() => browser.close());
  const agents = await Promise.all(devices.map((it) => lab.enrol([it], `host-${it.vendorId}`)));
  const run = await lab.submit({ options: { suites: ['ops'] } });
  for (const [place, agent] of agents.entries()) {
    const lease = await agent.lease();
    const device = devices[place].name;
    const [base, head] = [sideThat(), sideThat('fail')].map((side) => ({ ...side, device }));
    await lease.complete(simulate({ base, head, policy: lease.spec.policy }).evidence);
  }
  await lab.finished(run);
  const phone = { viewport: { width: 375, height: 740 } };
  const { page } = await visit(browser, `${lab.server.url}/runs/${run.id}`, phone);
  await signIn(page, lab.server.adminToken);
  return page;
}

test("a failure's picture colours the wrong rows alone, beside a command with its seed", async () => {
  const page = await openBrokenRun([GEFORCE]);
  await page.getByText(/256 of 512 elements .* rows 32 to 63, every column/).waitFor();
  await page.getByText('8 columns across and 64 rows down').waitFor();
  await page.getByText('Commands that show it').click();
  await page.getByText(/vklab ops .* --seed \d+/).waitFor();

  const picture = page.getByRole('img', { name: 'Where the result is wrong' });
  await picture.scrollIntoViewIfNeeded();
  const paintedAtCorners = await picture.evaluate((svg) => {
    const { left, right, top, bottom } = svg.getBoundingClientRect();
    const isPainted = (x, y) => svg.ownerDocument.elementFromPoint(x, y)?.tagName === 'rect';
    return [top + 5, bottom - 5].map((y) => [left + 5, right - 5].map((x) => isPainted(x, y)));
  });
  expect(paintedAtCorners).toEqual([
    [false, false],
    [true, true],
  ]);
  await expectAccessible(page);
});

test("one target's jobs on several GPUs are told apart by their devices", async () => {
  const page = await openBrokenRun([GEFORCE, RADEON]);
  await page.getByText('on 2 devices').waitFor();
  for (const title of ['Jobs', 'Ops by target', 'Timeline']) {
    const text = await table(page, title).innerText();
    for (const { name } of [GEFORCE, RADEON]) expect(text, title).toContain(name);
  }
  await expectAccessible(page);
});
