import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { IdleBuild, WarmUp } from '../../core/api/idle-build.ts';
import { endedAbnormally } from '../../core/engine/process/execution.ts';
import type { JobSpec } from '../../core/engine/suite.ts';
import { LabError } from '../../core/errors.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import { keyOf, remove } from '../cache/lru-folders.ts';
import type { AgentContext } from '../context.ts';
import { type JobAssignment, performJob } from '../job.ts';
import type { LaunchGuard } from '../suites/run-program.ts';
import { withinCores } from './cpu-limit.ts';

/** ggml's whole suite takes a large GPU 7 minutes with an empty cache, and a software device hours. */
const BUDGET_SECONDS = 1800;

type Work = Pick<JobAssignment, 'fetchSource' | 'log' | 'progress' | 'signal'>;

/**
 * Runs the ops of an idle build on each GPU that has not run them yet, so that its driver has the
 * pipelines compiled when a task needs them. No result is kept. Gives the number of GPUs.
 */
export async function warmUp(
  context: AgentContext,
  order: IdleBuild & { warmUp: WarmUp },
  work: Work,
): Promise<number> {
  const { repository, tree, warmUp: wanted } = order;
  const state = keyOf(tree, wanted.class, wanted.env);
  let warmed = 0;
  for (const deviceId of wanted.deviceIds) {
    const note = join(context.site.folder, 'warmed', keyOf(repository, deviceId));
    if ((await readFile(note, 'utf8').catch(() => '')) === state) continue;
    // Written first, so that a case which takes the machine down does not do so at every start.
    await mkdir(dirname(note), { recursive: true });
    await writeFile(note, state, { flush: true });
    try {
      await performJob(context, {
        ...work,
        repository,
        deviceId,
        trust: 'trusted',
        baseTrust: 'trusted',
        spec: withinCores(specOf(order), context.owner, context.transport),
        guard: stopAfterCrash(),
        record: async () => {},
      });
      warmed += 1;
    } finally {
      if (work.signal.aborted) await remove(note);
    }
  }
  return warmed;
}

function specOf({ recipe, tree, warmUp }: IdleBuild & { warmUp: WarmUp }): JobSpec {
  const side = { tree, commit: null, label: 'base', env: warmUp.env };
  const policy = { ...warmUp.policy, budgetSeconds: BUDGET_SECONDS };
  return { suite: DEFAULT_SUITE, policy, build: recipe, base: side, head: side };
}

/** A warm-up reports nothing, so there is no use in repeating a crash or a hang. */
function stopAfterCrash(): LaunchGuard {
  let hasCrashed = false;
  return {
    check() {
      if (hasCrashed) throw new LabError('The test program crashed or hung.');
    },
    async note(execution) {
      hasCrashed ||= endedAbnormally(execution);
    },
  };
}
