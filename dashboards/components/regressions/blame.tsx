import type { ReactNode } from 'react';
import { describeScopeGap } from '../../../core/history/regressions/missed-affected-ops.ts';
import type { Blame, Commit } from '../../../core/protocol/blame.ts';
import type { Regression } from '../../../core/protocol/regression.ts';
import { printable } from '../../../core/reports/document.ts';
import { count, listed, shortId } from '../../../core/text-format.ts';
import { CommitLink, OnGitHub } from '../links.tsx';
import { Paragraph, Words } from '../report.tsx';

/** In one line, where backticks mark names. */
export function describeBlame(blame: Blame): string {
  switch (blame.kind) {
    case 'commit':
      return `\`${shortId(blame.commit.id)}\` ${blame.commit.subject}`;
    case 'range':
      return `One of ${count(blame.commits, 'commit')} up to \`${shortId(blame.bad.id)}\``;
    case 'environment': {
      const keys = blame.differences.map(({ key }) => `\`${key}\``);
      return keys.length > 0 ? `Not the code: ${listed(keys)} changed` : 'Not the code';
    }
    case 'unknown':
      return blame.doubt === 'searching' ? 'Being bisected' : 'Not found';
  }
}

export function CommitLine(props: { repository: string; commit: Commit }): ReactNode {
  const { id, subject, author } = props.commit;
  return (
    <>
      <CommitLink repository={props.repository} id={id} /> {printable(subject)}{' '}
      <span className="muted">by {printable(author)}</span>
    </>
  );
}

export function BlameInFull({
  repository,
  blame,
}: {
  repository: string;
  blame: Blame;
}): ReactNode {
  switch (blame.kind) {
    case 'commit':
      return (
        <p>
          Caused by <CommitLine repository={repository} commit={blame.commit} />
        </p>
      );
    case 'range':
      return (
        <p>
          Caused by one of the {count(blame.commits, 'commit')} in{' '}
          <OnGitHub repository={repository} at={`compare/${blame.good.id}...${blame.bad.id}`}>
            <code>{`${shortId(blame.good.id)}..${shortId(blame.bad.id)}`}</code>
          </OnGitHub>
          . <Words text={blame.why} />
        </p>
      );
    case 'environment':
      return (
        <>
          <p>
            The code is not to blame: the last good commit,{' '}
            <CommitLink repository={repository} id={blame.good.id} />, now shows it too.
          </p>
          <ul>
            {blame.differences.map(({ key, before, now }) => (
              <li key={key}>
                <code>{printable(`${key}: ${before ?? 'not set'} → ${now ?? 'not set'}`)}</code>
              </li>
            ))}
          </ul>
        </>
      );
    case 'unknown':
      return <Paragraph text={blame.why} />;
  }
}

export function ScopeGap({ regression }: { regression: Regression }): ReactNode {
  const { outsideScope = [] } = regression;
  if (outsideScope.length === 0) return null;
  return (
    <div className="small">
      <Words text={`${describeScopeGap(outsideScope)}.`} />
    </div>
  );
}
