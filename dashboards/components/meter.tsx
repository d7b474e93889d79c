import type { ReactNode } from 'react';
import type { Progress } from '../../core/protocol/job.ts';
import { describeProgress } from '../../core/reports/progress.ts';
import './meter.css';
import { Words } from './report.tsx';

/** A bar for a share from 0 to 1. Screen readers skip it, so put the figure beside it. */
export function Meter({ share }: { share: number }): ReactNode {
  return (
    <span className="meter" aria-hidden="true">
      <span style={{ width: `${Math.min(share, 1) * 100}%` }} />
    </span>
  );
}

export function ProgressLine({ progress }: { progress: Progress }): ReactNode {
  const { done, total } = progress;
  return (
    <>
      {done !== undefined && total ? <Meter share={done / total} /> : null}
      <Words text={describeProgress(progress)} />
    </>
  );
}
