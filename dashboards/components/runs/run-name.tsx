import type { ReactNode } from 'react';
import type { Side } from '../../../core/protocol/job.ts';
import type { RunHeading } from '../../../core/protocol/run-list.ts';
import { printable } from '../../../core/reports/document.ts';
import { CommitLink, RunLink } from '../links.tsx';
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

export function SideName({ repository, side }: { repository: string; side: Side }): ReactNode {
  const { label, commit, env } = side;
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return (
    <>
      {!commit?.startsWith(label) && `${printable(label)} `}
      {commit && <CommitLink repository={repository} id={commit} />}
      {settings.length > 0 && <code> {printable(settings.join(' '))}</code>}
    </>
  );
}
