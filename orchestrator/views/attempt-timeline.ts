import { progressSchema } from '../../core/protocol/job.ts';
import type { Attempt } from '../../core/protocol/summary.ts';
import type { Prisma } from '../store/generated/client.ts';

export const TIMELINE_PARTS = {
  orderBy: { slice: 'asc' },
  include: {
    attempts: { orderBy: { fence: 'asc' }, include: { agent: { select: { name: true } } } },
  },
} satisfies Prisma.Job$tasksArgs;

/** A task's first attempt has waited since its run was made, and each other since the one before. */
export function timelineOf(
  tasks: Prisma.TaskGetPayload<typeof TIMELINE_PARTS>[],
  madeAt: Date,
): Attempt[] {
  const timeline = tasks.flatMap(({ slice, attempts }) =>
    attempts.map(
      (attempt, index): Attempt => ({
        id: attempt.id,
        slice,
        agent: attempt.agent.name,
        queuedAt: (attempts[index - 1]?.endedAt ?? madeAt).toISOString(),
        startedAt: attempt.startedAt.toISOString(),
        builtAt: attempt.builtAt?.toISOString() ?? null,
        endedAt: attempt.endedAt?.toISOString() ?? null,
        ending: attempt.ending === 'handedBack' ? 'handed-back' : attempt.ending,
        reason: attempt.reason,
        progress: attempt.ending ? null : progressSchema.nullable().parse(attempt.progress),
        logBytes: attempt.logBytes,
      }),
    ),
  );
  return timeline.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}
