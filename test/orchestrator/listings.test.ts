import { createHash } from 'node:crypto';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LeaseClient } from '../../agent/lease/lease-client.ts';
import { MAX_LISTED_CASES } from '../../core/api/lease.ts';
import { startLab } from './test-lab.ts';

const casesOf = (op: string, length: number) => Array.from({ length }, (_, n) => `${op}(n=${n})`);
const hashOf = (cases: string[]) =>
  createHash('sha256').update(JSON.stringify(cases)).digest('hex');

async function startTask() {
  const lab = await startLab();
  const agent = await lab.enrol();
  await lab.submit();
  const lease = await agent.lease();
  const logger = pino({ enabled: false });
  const connection = { url: lab.server.url, token: agent.token, version: '0.0.0', logger };
  const client = new LeaseClient(connection, lease, new AbortController().signal);
  return { lab, lease, client };
}

/** Gives a function that lists the type of each item of evidence that has been sent. */
function watchUploads() {
  const fetching = vi.spyOn(globalThis, 'fetch');
  onTestFinished(() => fetching.mockRestore());
  return () =>
    fetching.mock.calls
      .filter(([url]) => String(url).includes('/evidence/'))
      .map(([, { body }]) => JSON.parse(String(body)).evidence[0].type);
}

test('a long listing travels whole only while the lab lacks it', async () => {
  const { lab, lease, client } = await startTask();
  const cases = casesOf('ADD', 2000);
  const sent = watchUploads();

  await client.putEvidence(0, { type: 'listing', side: 'base', cases });
  await client.putEvidence(1, { type: 'listing', side: 'head', cases });

  expect(sent()).toEqual(['listing-hash', 'listing', 'listing-hash']);
  expect((await lab.call(`GET /api/jobs/${lease.jobId}/cases`)).body.names).toEqual(cases);
});

test('the cases behind a hash count towards the limit', async () => {
  const { lease } = await startTask();
  const cases = Array(MAX_LISTED_CASES / 2).fill('A()');
  const byHash = { type: 'listing-hash', side: 'head', hash: hashOf(cases) };

  expect((await lease.evidence(0, [{ type: 'listing', side: 'base', cases }])).status).toBe(204);
  expect((await lease.evidence(1, Array(10_000).fill(byHash))).status).toBe(413);
  expect((await lease.evidence(1, [byHash])).status).toBe(204);
  expect((await lease.evidence(2, [byHash])).status).toBe(413);
});
