import { addToHistory } from './history/record-job.ts';
import type { RunHooks } from './lab.ts';
import { moveBaseline } from './nightly/baselines.ts';
import { startOf } from './nightly/choose-base.ts';
import { requestBisecting } from './regressions/advance-bisection.ts';
/** Connects scheduling to the features that build on it. */
export const RUN_HOOKS: RunHooks = {
  nightStartOf: startOf,
  async onJobEnded(tx, job, ending) {
    if (job.run.trigger !== 'nightly') return;
    await moveBaseline(tx, job.run.repositoryName, job, ending);
    await addToHistory(tx, job, ending);
  },
  async onTaskJudged(lab, { trigger, repositoryName }) {
    if (trigger === 'nightly') lab.send('news', repositoryName);
    if (trigger === 'bisection') await requestBisecting(lab);
  },
};
