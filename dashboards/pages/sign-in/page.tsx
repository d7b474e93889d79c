import { useQuery } from '@tanstack/react-query';
import { useLocation } from '@tanstack/react-router';
import { type ReactNode, use } from 'react';
import { pathOf } from '../../../core/api/http-request.ts';
import { viewer } from '../../api/client.ts';
import { PageHeader } from '../../components/page-header.tsx';
import { Words } from '../../components/report.tsx';
import { SignOutButton } from '../../components/sign-out-button.tsx';
import { LinkProblem, signIn } from '../../state/session.ts';
import { useSubmission } from '../../state/submission.ts';
import { useParameters } from '../../state/url-parameters.ts';

/** Stands in for any page that the viewer may not read, and leads back to it. */
export function SignInPage(): ReactNode {
  const { href, pathname } = useLocation();
  const { next: asked = '/' } = useParameters();
  const next = pathname === '/sign-in' ? withinLab(asked) : href;
  const { githubSignIn: hasGitHub, problem: outage } = useQuery(viewer).data ?? {};
  const { onSubmit, error } = useSubmission((form) => signIn(String(form.get('token')), next));
  const linkProblem = use(LinkProblem);
  const problem = error?.message ?? outage ?? linkProblem;

  return (
    <div className="stack lone">
      <PageHeader title="Sign in" />
      {problem && (
        <p className="problem" role="alert" data-tone="bad">
          <Words text={problem} />
        </p>
      )}
      {hasGitHub && (
        <a className="button primary" href={pathOf('GET /auth/github', { query: { next } })}>
          Sign in with GitHub
        </a>
      )}
      <form className="stack tight" onSubmit={onSubmit}>
        <label className="stack tight">
          Token
          <input name="token" type="password" required maxLength={512} />
        </label>
        <button type="submit" className={hasGitHub ? undefined : 'primary'}>
          Sign in with a token
        </button>
      </form>
      {outage && <SignOutButton />}
      <p className="muted">
        On the lab's machine, <code>vklab dashboard</code> prints a link that signs you in, and{' '}
        <code>vklab token create NAME</code> makes a token for someone else.
      </p>
    </div>
  );
}

/** A link to this page must not lead on to another site. */
function withinLab(address: string): string {
  return /^\/(?![/\\])\S*$/.test(address) ? address : '/';
}
