import type { ReactNode } from 'react';
import type { JobPage } from '../../../core/protocol/summary.ts';
import { factBlocks } from '../../../core/reports/job-facts.ts';
import { Snippet } from '../../components/code-block.tsx';
import { Panel } from '../../components/panel.tsx';
import { Report } from '../../components/report.tsx';
import { ChangedShaders } from '../../components/runs/changed-shaders.tsx';
import { Compilations } from '../../components/runs/compilations.tsx';
import { Failures } from '../../components/runs/failures.tsx';
import { Timeline } from '../../components/runs/timeline.tsx';
import { Timings } from '../../components/timing/timings.tsx';

export function Summary({ job }: { job: JobPage }): ReactNode {
  const { digest, environments, run } = job;
  const facts = digest ? factBlocks({ ...digest, environments }) : [];
  const shaders = digest?.shaders?.changed;
  return (
    <>
      <Failures jobs={[job]} />
      <Timings repository={run.repository} jobs={[job]} most={50} />
      <Compilations jobs={[job]} />
      {facts.length > 0 && (
        <Panel title="What ran">
          <div className="padded">
            <Report nodes={facts} />
          </div>
        </Panel>
      )}
      {shaders && <ChangedShaders shaders={shaders} missed="did not" />}
      {job.isRepeatable && (
        <Panel
          title="Reproduce"
          note="Repeats this job on your machine, and says what differs there"
        >
          <div className="padded stack tight">
            <Snippet
              text={`VKLAB_URL=${location.origin} ${job.command}`}
              name="the job's command"
            />
            <p className="muted">
              Set <code>VKLAB_TOKEN</code> to a token of this lab first. An admin makes one with{' '}
              <code>vklab token create NAME</code>.
            </p>
          </div>
        </Panel>
      )}
      <Timeline jobs={[job]} run={run} />
    </>
  );
}
