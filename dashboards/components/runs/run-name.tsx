import type { ReactNode } from 'react';
import type { RunHeading } from '../../../core/protocol/run-list.ts';
import { printable } from '../../../core/reports/document.ts';
import { RunLink } from '../links.tsx';
import type { StatusName } from '../status-styles.ts';

export const TRIGGERS: Record<RunHeading['trigger'], string> = {
  'pull-request': 'Pull request',
  push: 'Push',
  'merge-group': 'Merge queue',
  command: 'Comment',
  nightly: 'Night',
  bisection: 'Bisection',
  api: 'Submitted',
};

export function titleOf({ title, branch, head, trigger }: RunHeading): string {
  const own = printable(title || branch || head.label) || 'Untitled';
  // The commit's subject alone would pass these off as somebody's change.
  return trigger === 'nightly' || trigger === 'bisection' ? `${TRIGGERS[trigger]}: ${own}` : own;
}

export const commitOf = ({ commit, head }: RunHeading): string | null => commit ?? head.commit;

export const statusOfRun = ({ verdict, state }: RunHeading): StatusName => verdict ?? state;

export function RunName({ run }: { run: RunHeading }): ReactNode {
  return (
    <RunLink id={run.id}>
      {run.pull && `#${run.pull} `}
      {titleOf(run)}
    </RunLink>
  );
}
