import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { describeRunProgress } from '../../core/reports/progress.ts';
import { judgeEarly } from '../../orchestrator/judging/early-verdict.ts';
import { openDatabase } from '../../orchestrator/store/database.ts';
import { GEFORCE } from '../support/fleet.ts';
import { startGithubLab, titled } from './github/github-lab.ts';
import { script, scriptedJudge } from './scripted-judge.ts';
import { eventually, startLab } from './test-lab.ts';

test('GitHub hears of no regression in a running job while a peer could be asked', async () => {
  const world = await startGithubLab();
  const { lab } = world;
  const db = openDatabase(lab.options.databaseUrl, pino({ enabled: false }));
  onTestFinished(() => db.$disconnect());
  const pull = await world.open();
  const lease = await (await lab.enrol()).lease();
  const peer = await lab.enrol([GEFORCE], 'peer');
  await lab.sql(`UPDATE "Agent" SET "lastSeenAt" = now() + interval '1 hour'`);
  await lease.evidence(0, script('regression', { reason: 'ADD regressed.' }));

  const judgeAgain = async () => {
    await lab.sql('UPDATE "Attempt" SET "glancedAt" = NULL, "glancedBytes" = 0');
    await judgeEarly({ db, judge: scriptedJudge }, lease.id);
    return (await lab.run({ id: lease.runId })).jobs[0].earlyResult;
  };
  expect(await judgeAgain()).toBeUndefined();

  await lab.call(`DELETE /api/agents/${peer.id}`);
  await eventually(async () => expect(await judgeAgain()).toBeDefined());
  await world.check(pull.head.sha, titled(/so far: ADD regressed/));
});

test('any run shows its regression as soon as the agent says that it has confirmed one', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const run = await lab.submit();
  const lease = await agent.lease();
  expect(lease.spec.policy.tellsEarly).toBe(true);
  await lease.evidence(0, script('regression', { reason: 'ADD regressed.' }));
  await lease.evidence(1, [{ type: 'first-red' }]);
  await lab.runMatching(run, {
    state: 'running',
    jobs: [{ earlyResult: { verdict: 'regression' } }],
  });
  expect(describeRunProgress(await lab.run(run))).toMatch(/^Regression so far: ADD regressed/);
});
