import { DEFAULT_SUITE } from '../protocol/job.ts';

/** A target's name stands for its ops job, and any other job adds its suite. */
export function jobName({ target, suite }: { target: string; suite: string }): string {
  return suite === DEFAULT_SUITE ? target : `${target} ${suite}`;
}
