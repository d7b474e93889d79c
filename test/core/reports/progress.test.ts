import { expect, test } from 'vitest';
import { describeRunProgress } from '../../../core/reports/progress.ts';

test("progress tells one target's jobs apart by their suites", () => {
  const jobs = [
    { target: 'rtx', suite: 'ops', state: 'running', progress: { activity: 'building base' } },
    { target: 'rtx', suite: 'fuzz', state: 'queued' },
  ];
  expect(describeRunProgress({ jobs })).toBe('rtx: building base | rtx fuzz: queued');
});
