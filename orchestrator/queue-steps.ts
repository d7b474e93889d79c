import { handleEvents } from './github/handle-events.ts';
import { pollGithub } from './github/polling.ts';
import { publish } from './github/publishing/publish.ts';
import { reviewFleetHealth } from './health/review-fleet-health.ts';
import { judgeEarly } from './judging/early-verdict.ts';
import { giveUpJudging, judgeTask } from './judging/judge-task.ts';
import type { Lab } from './lab.ts';
import { dispatch } from './leases/dispatch.ts';
import { expireLease } from './leases/end-attempt.ts';
import { runSchedule } from './nightly/scheduled-nights.ts';
import { sendDigests } from './notices/nightly-digest.ts';
import type { QueueName, QueueStep } from './queues/queues.ts';
import { advanceBisection } from './regressions/advance-bisection.ts';
import { giveUpBisecting } from './regressions/end-bisection.ts';
import { processNightlyDiffs } from './regressions/process-nightly-diffs.ts';
import { applyRetention } from './retention/apply-retention.ts';
import { giveUpPlanning, planRun } from './runs/plan.ts';

export function stepsOf(lab: Lab): Record<QueueName, QueueStep> {
  return {
    planning: {
      run: (runId) => planRun(lab, runId),
      giveUp: (runId, reason) => giveUpPlanning(lab, runId, reason),
    },
    dispatch: { run: () => dispatch(lab) },
    expiry: { run: (attemptId) => expireLease(lab, attemptId) },
    judging: {
      run: (taskId) => judgeTask(lab, taskId),
      giveUp: (taskId, reason) => giveUpJudging(lab, taskId, reason),
    },
    glancing: { run: (attemptId) => judgeEarly(lab, attemptId) },
    health: { run: () => reviewFleetHealth(lab) },
    events: { run: (repository) => handleEvents(lab, repository) },
    nights: { run: (repository) => runSchedule(lab, repository) },
    news: { run: (repository) => processNightlyDiffs(lab, repository) },
    bisecting: {
      run: (bisectionId) => advanceBisection(lab, bisectionId),
      giveUp: (bisectionId, reason) => giveUpBisecting(lab, bisectionId, reason),
    },
    digests: { run: (repository) => sendDigests(lab, repository) },
    retention: { run: () => applyRetention(lab) },
    polling: { run: () => pollGithub(lab) },
    publishing: { run: (installationId) => publish(lab, BigInt(installationId)) },
  };
}
