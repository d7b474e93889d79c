import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readSettings } from '../../../orchestrator/settings.ts';
import { configOf, startNightLab } from '../../orchestrator/nightly/night-lab.ts';
import { eventually } from '../../orchestrator/test-lab.ts';
import { GEFORCE } from '../../support/fleet.ts';

const SECRET = 'T000/B000/not-for-logs';

/** A chat's webhook. Each of `faults` answers one request in place of taking it. */
async function startWebhook() {
  const webhook = { url: '', messages: [], faults: [] };
  const server = createServer(async (request, response) => {
    const { text } = await json(request);
    const fault = webhook.faults.shift();
    if (fault) return fault(response);
    webhook.messages.push(text);
    response.end('ok');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(webhook, { url: `http://127.0.0.1:${server.address().port}/${SECRET}` });
}

/** Lets the lab's clock run until it has dealt with that many nights. */
function dealtWith(lab, nights) {
  return eventually(async () => {
    lab.setTime(lab.options.now() + 1000);
    expect(await lab.sql('SELECT FROM "NightDigest" WHERE done')).toHaveLength(nights);
  });
}

test('a night is told once, with its culprit, and a quiet one not at all', async () => {
  const webhook = await startWebhook();
  const lab = await startNightLab({ env: { VKLAB_DIGEST_URL: webhook.url } });
  await lab.startReplica();
  await lab.serve();
  await lab.night();
  await dealtWith(lab, 1);
  expect(webhook.messages).toEqual([]);

  webhook.faults.push(
    (response) => response.destroy(),
    (response) => response.writeHead(302, { location: '/' }).end(),
  );
  const culprit = await lab.commit({ broken: ['ADD', 'SCALE'] });
  await lab.commit({ broken: ['ADD', 'SCALE'] });
  await lab.night();
  await lab.night();
  await dealtWith(lab, 3);
  await lab.commit({ broken: ['SCALE'] });
  await lab.night();
  await dealtWith(lab, 4);
  await lab.commit({});
  await lab.night();
  await dealtWith(lab, 5);
  expect(webhook.messages).toEqual([
    expect.stringMatching(
      `Worse.*\n• 6 cases of .* fail.*Commit ${culprit.slice(0, 9)} is to blame`,
    ),
    expect.stringMatching(/^.*\n.Partly fixed.*\n• 3 cases/),
    expect.stringMatching(/Fixed.*\n• 6 cases/),
  ]);
  expect(lab.logLines.join('')).toContain('It answered 302.');
  expect(lab.logLines.join('')).not.toContain(SECRET);
});

test('a night that breaks a rule of Vulkan before any case is not a quiet one', async () => {
  const webhook = await startWebhook();
  const config = configOf({ variants: ['validation'] });
  const lab = await startNightLab({ config, env: { VKLAB_DIGEST_URL: webhook.url } });
  await lab.serve(GEFORCE, { environment: { 'loader.layers': 'VK_LAYER_KHRONOS_validation' } });
  await lab.commit({ startViolations: ['VUID-vkCreateDevice-1'] });
  await lab.night({ base: lab.first });
  await dealtWith(lab, 1);
  expect(webhook.messages).toEqual([
    expect.stringMatching(/Worse.*\n.*VUID-vkCreateDevice-1.*default\/validation.*not bisected/),
  ]);
});

test('nights that were missed, are late or found no device are told, but not those before the webhook', async () => {
  const webhook = await startWebhook();
  const lab = await startNightLab({ config: configOf({ schedule: '0 3 * * *' }) });
  const cancelLatest = async () => {
    const { runId } = await eventually(async () => {
      const [latest] = (await lab.nights()).nights;
      expect(latest?.state).toBe('running');
      return latest;
    });
    await lab.call(`POST /api/runs/${runId}/cancel`);
  };
  lab.setTime('2027-03-02T03:01Z');
  await cancelLatest();
  await dealtWith(lab, 1);

  await lab.restart({ digestUrl: webhook.url });
  lab.setTime('2027-03-05T04:00Z');
  await dealtWith(lab, 3);
  // With no agent, the night that caught up is still waiting when the next comes due.
  lab.setTime('2027-03-06T06:01Z');
  await eventually(() => expect(webhook.messages).toHaveLength(2));
  await lab.restart({ digestUrl: webhook.url, deviceWaitSeconds: 0 });
  await dealtWith(lab, 5);
  expect(webhook.messages).toEqual([
    expect.stringMatching(
      /^2 nights .* did not run.\n.*03-03 03:00 UTC.*03-04 03:00 UTC.*was down/,
    ),
    expect.stringMatching(/^1 night .*\n.*03-06 03:00 UTC.*has not ended. The lab keeps trying.$/),
    expect.stringMatching(/Not judged/),
    expect.stringMatching(/Not judged/),
  ]);
});

test("a webhook's address that can't work is refused without being shown", () => {
  for (const url of [`hooks.example/${SECRET}`, `https://me:${SECRET.slice(10)}@hooks.example/`]) {
    const read = () => readSettings({ VKLAB_DIGEST_URL: url });
    expect(read).toThrow(/^VKLAB_DIGEST_URL must/);
    expect(read).not.toThrow(/not-for-logs/);
  }
});

test('a night that is cancelled tells what it had found', async () => {
  const webhook = await startWebhook();
  const lab = await startNightLab({ env: { VKLAB_DIGEST_URL: webhook.url } });
  const agent = await lab.enrol();
  await lab.commit({ broken: ['SCALE'] });
  const run = await lab.startNight({ base: lab.first });
  const lease = await agent.lease();
  await lease.evidence(0, lab.evidenceOf(lease).slice(0, -1));
  await lab.call(`POST /api/runs/${run.id}/cancel`);
  await lab.serve(GEFORCE, {}, agent);
  await dealtWith(lab, 1);
  expect(webhook.messages).toEqual([expect.stringMatching(/was cancelled.*Worse.*SCALE/s)]);
});
