import type { ReactNode } from 'react';
import type { Side } from '../../../core/protocol/job.ts';
import { printable } from '../../../core/reports/document.ts';
import { CommitLink } from '../links.tsx';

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
