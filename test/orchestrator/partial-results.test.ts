import { expect, test } from 'vitest';
import { checksOf, renderCheck } from '../../core/github/checks.ts';
import { renderRun } from '../../core/reports/run.ts';
import { report } from '../core/github/reports.ts';
import { GEFORCE, RADEON } from '../support/fleet.ts';
import { commit } from '../support/git.ts';
import { casesOf } from '../support/script.js';
import { simulate } from '../support/simulation.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';
import { GGML, gitFolder, startLab } from './test-lab.ts';

const BASE = [...casesOf('ADD', 4), ...casesOf('MUL', 400, () => ({ seconds: 1 }))];
const HEAD = BASE.map((it, n) => (n === 1 ? { ...it, does: 'fail' } : it));

const evidenceOf = ({ spec: { policy } }) =>
  simulate({ base: { cases: BASE }, head: { cases: HEAD }, policy }).evidence;

/** What an agent has sent when it has confirmed the regression, and has yet to say so. */
function untilRed(lease) {
  const evidence = evidenceOf(lease);
  return evidence.slice(
    0,
    evidence.findIndex(({ type }) => type === 'first-red'),
  );
}

const FINDING = {
  change: 'regressed',
  cases: [HEAD[1].name],
  finding: { kind: 'wrong-result' },
  command: expect.stringContaining(HEAD[1].name),
};

const cancel = async (lab, { id }) => (await lab.call(`POST /api/runs/${id}/cancel`)).body;
const mainCheckOf = (run) => renderCheck(checksOf(report(run.jobs, run))[0]);

test('a cancelled run keeps what a running job had confirmed, and says what never ran', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const submitted = await lab.submit();
  const lease = await agent.lease();
  await lease.evidence(0, untilRed(lease));

  const run = await cancel(lab, submitted);

  const result = { verdict: 'regression', explanations: [FINDING] };
  expect(run).toMatchObject({ state: 'cancelled', verdict: 'regression', jobs: [{ result }] });
  const told = /Regression.*cancelled before.*\d+ cases after the suite had to stop.*ERR = /s;
  expect(renderRun(run, 'markdown')).toMatch(told);
  expect(mainCheckOf(run)).toMatchObject({
    conclusion: 'failure',
    output: { summary: expect.stringMatching(/cancelled before.*ERR = .*test-backend-ops/s) },
  });
  const { body: summary } = await lab.call(`GET /api/runs/${run.id}/summary`);
  expect(summary.jobs).toMatchObject([{ digest: result }]);
  const { body: listing } = await lab.call(`GET /api/jobs/${lease.jobId}/cases`);
  expect(JSON.stringify(listing)).toContain(HEAD[1].name);
  expect((await lease.heartbeat()).body.message).toMatch(/cancelled/);
});

test("a cancelled run keeps a finished job's regression", async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  await lab.enrol([RADEON], 'idle');
  const submitted = await lab.submit();
  const lease = await agent.lease();
  await lease.complete(evidenceOf(lease));
  const judged = expect.objectContaining({ state: 'done' });
  await lab.runMatching(submitted, { jobs: expect.arrayContaining([judged]) });

  const run = await cancel(lab, submitted);

  expect(run).toMatchObject({ state: 'cancelled', verdict: 'regression' });
  expect(mainCheckOf(run).conclusion).toBe('failure');
});

test('a red that no peer got to repeat is shown, and not blamed on the change', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const submitted = await lab.submit();
  const lease = await agent.lease();
  await lab.enrol([GEFORCE], 'peer');
  await lab.sql(`UPDATE "Agent" SET "lastSeenAt" = now() + interval '1 hour'`);
  await lease.evidence(0, untilRed(lease));

  const reason = expect.stringContaining('second device');
  expect(await cancel(lab, submitted)).toMatchObject({
    verdict: null,
    jobs: [{ result: { verdict: 'unjudged', reason, explanations: [FINDING] } }],
  });
});

test('a regression outlasts the attempts that the lab then loses', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const run = await lab.submit();
  const first = await agent.lease();
  await first.evidence(0, [...untilRed(first), { type: 'first-red' }]);
  const early = { jobs: [{ earlyResult: { verdict: 'regression' } }] };
  await lab.runMatching(run, early);

  const fail = (lease) => lease.end('fault', { reason: 'The disk is full.' });
  await fail(first);
  expect(await lab.run(run)).toMatchObject(early);
  await fail(await agent.lease());
  await fail(await agent.lease());

  const notes = expect.arrayContaining([expect.stringContaining('The disk is full.')]);
  expect(await lab.finished(run)).toMatchObject({
    verdict: 'regression',
    jobs: [{ result: { explanations: [FINDING], notes } }],
  });
});

test('Ctrl-C in `vklab run` prints the regression so far, and exits with 1', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const { folder } = await gitFolder();
  const base = await commit(folder, GGML);
  await commit(folder, { changed: 'yes' });
  const { url, adminToken } = lab.server;
  const env = { VKLAB_URL: url, VKLAB_TOKEN: adminToken, VKLAB_DATA_DIR: await scratchFolder() };
  const running = vklab(['run', '--base', base], { cwd: folder, env });
  const lease = await agent.lease();
  await lease.evidence(0, untilRed(lease));

  running.kill('SIGINT');

  expect(await running).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/Regression.*cancelled before.*ERR = .*test-backend-ops/s),
    stderr: expect.stringContaining('The run was cancelled.'),
  });
});

test('an early red grows when its agent has confirmed more', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const run = await lab.submit();
  const lease = await agent.lease();
  const head = HEAD.map((it, n) => (n === 300 ? { ...it, does: 'fail' } : it));
  const { evidence } = simulate({
    base: { cases: BASE },
    head: { cases: head },
    policy: lease.spec.policy,
  });
  const told = evidence.findIndex(({ type }) => type === 'first-red') + 1;
  const hasFailed = (failed) =>
    lab.runMatching(run, { jobs: [{ earlyResult: { counts: { failed } } }] });
  await lease.evidence(0, evidence.slice(0, told));
  await hasFailed(1);
  await lease.evidence(1, [...evidence.slice(told, -1), { type: 'first-red' }]);
  expect(await hasFailed(2)).toMatchObject({ state: 'running' });
});
