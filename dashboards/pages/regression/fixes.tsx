import type { ReactNode } from 'react';
import type { RegressionDetail, RegressionFix } from '../../../core/protocol/regression.ts';
import { printable } from '../../../core/reports/document.ts';
import { count, grouped, listed } from '../../../core/text-format.ts';
import { RunLink } from '../../components/links.tsx';
import { Panel } from '../../components/panel.tsx';
import { CommitLine } from '../../components/regressions/blame.tsx';
import { dayOf } from '../../components/time.tsx';

export function Fixes({ regression }: { regression: RegressionDetail }): ReactNode {
  const { repository, state, fixes } = regression;
  if (fixes.length === 0) return null;
  return (
    <Panel title={state === 'fixed' ? 'What fixed it' : 'What fixed part of it'}>
      {fixes.map((fix) => (
        <div key={fix.runId ?? ''} className="padded stack tight">
          <Fix repository={repository} fix={fix} />
        </div>
      ))}
    </Panel>
  );
}

function Fix({ repository, fix }: { repository: string; fix: RegressionFix }): ReactNode {
  const { runId, at, commits, commitCount } = fix;
  const targets = printable(listed(fix.targets));
  if (!runId) return <p>No night tests {targets} any more, so it was closed there unseen.</p>;
  const more = (commitCount ?? 0) - commits.length;
  return (
    <>
      <p>
        <RunLink id={runId}>The night of {dayOf(at)}</RunLink> saw it good on {targets}.{' '}
        {describeChanges(fix)}
      </p>
      {commits.length > 0 && (
        <ul>
          {commits.map((commit) => (
            <li key={commit.id}>
              <CommitLine repository={repository} commit={commit} />
            </li>
          ))}
          {more > 0 && <li>and {grouped(more)} more</li>}
        </ul>
      )}
    </>
  );
}

function describeChanges({ commitCount, hasNewDriver }: RegressionFix): string {
  const driver = hasNewDriver ? 'The device had a new driver or OS. ' : '';
  if (commitCount === null) return `${driver}The lab can't tell which commits came in between.`;
  if (commitCount === 0) return `${driver}The code was the same as on the night before.`;
  return `${driver}Since it was last seen, the branch had gained ${count(commitCount, 'commit')}:`;
}
