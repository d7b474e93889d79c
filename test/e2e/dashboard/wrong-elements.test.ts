import { expect, onTestFinished, test } from 'vitest';
import { startLab } from '../../orchestrator/test-lab.ts';
import { launchChromium } from '../../support/chromium.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';
import { expectAccessible, signIn, visit } from './visitor.ts';

const sideThat = (does?: string) => ({
  cases: casesOf('ADD', 3, () => ({ does, pipelines: { add: '' } })),
  harness: 'works',
});

test("a failure's picture colours the wrong rows alone, beside a command with its seed", async () => {
  const [browser, lab] = await Promise.all([launchChromium(), startLab()]);
  onTestFinished(() => browser.close());
  const agent = await lab.enrol();
  const run = await lab.submit({ options: { suites: ['ops'] } });
  const lease = await agent.lease();
  const scene = { base: sideThat(), head: sideThat('fail'), policy: lease.spec.policy };
  await lease.complete(simulate(scene).evidence);
  await lab.finished(run);

  const phone = { viewport: { width: 375, height: 740 } };
  const { page } = await visit(browser, `${lab.server.url}/runs/${run.id}`, phone);
  await signIn(page, lab.server.adminToken);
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
