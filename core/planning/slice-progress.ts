import { groupBy } from '../group-by.ts';
import { MAX_FAILING_OPS, type Progress } from '../protocol/job.ts';

/** What one slice of a job last told. It has told nothing before it starts. */
export interface SliceProgress {
  progress: Progress | null;
  isDone: boolean;
}

const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

/** One slice's activity with the cases of all slices that have begun, so that no count starts again. */
export function withAllSlices(current: Progress, slices: SliceProgress[]): Progress {
  const counted = slices.flatMap(({ progress, isDone }) => {
    if (!progress?.failing) return [];
    // A slice's last cases come after its last heartbeat.
    return isDone ? { ...progress, done: progress.total, secondsLeft: 0 } : progress;
  });
  if (!current.failing || slices.length === 1) return current;
  const total = (field: 'done' | 'total' | 'failed'): number =>
    sum(counted.map((it) => it[field] ?? 0));
  const byOp = groupBy(
    counted.flatMap(({ failing = [] }) => failing),
    ({ op }) => op,
  );
  const failing = [...byOp].map(([op, parts]) => ({
    op,
    cases: sum(parts.map(({ cases }) => cases)),
  }));
  const estimates = counted.flatMap(({ secondsLeft }) => secondsLeft ?? []);
  return {
    activity: current.activity,
    done: total('done'),
    total: total('total'),
    failed: total('failed'),
    failing: failing.slice(0, MAX_FAILING_OPS),
    secondsLeft: estimates.length === slices.length ? Math.max(...estimates) : undefined,
  };
}
