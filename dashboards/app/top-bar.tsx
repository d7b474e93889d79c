import { useMutation } from '@tanstack/react-query';
import { Link, useLocation } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Viewer } from '../../core/protocol/sign-in.ts';
import { useLiveUpdates } from '../api/live.ts';
import { Status } from '../components/status.tsx';
import { ThemeButton } from '../components/theme.tsx';
import { signOut } from '../state/session.ts';
import { useParameters } from '../state/url-parameters.ts';
import logo from './logo.svg';

/** Each with the paths that belong under it. */
const SECTIONS = [
  ['Overview', '/', /^\/$/],
  ['Runs', '/runs', /^\/(runs|jobs)/],
  ['Regressions', '/regressions', /^\/(regressions|bisections|case)/],
  ['Support', '/support', /^\/support/],
  ['Fleet', '/fleet', /^\/fleet/],
] as const;

export function TopBar({ who, mayRead }: { who: Viewer; mayRead: boolean }): ReactNode {
  return (
    <header className="top-bar">
      <Link to="/" className="brand">
        <img src={logo} alt="" width={20} height={20} /> vklab
      </Link>
      {mayRead && <Sections />}
      <div className="row tools">
        {mayRead && <Connection />}
        <ThemeButton />
        {mayRead && <Account user={who.user} />}
      </div>
    </header>
  );
}

function Sections(): ReactNode {
  const { pathname } = useLocation();
  const { repository } = useParameters();
  return (
    <nav className="tabs" aria-label="Sections">
      {SECTIONS.map(([name, to, paths]) => (
        <Link key={to} to={to} search={{ repository }} data-current={paths.test(pathname)}>
          {name}
        </Link>
      ))}
    </nav>
  );
}

function Connection(): ReactNode {
  const connection = useLiveUpdates();
  return (
    <output className="small">
      {connection !== 'connecting' && <Status of={connection} pill={connection === 'lost'} />}
    </output>
  );
}

function Account({ user }: Pick<Viewer, 'user'>): ReactNode {
  const { href, pathname } = useLocation();
  const leaving = useMutation({ mutationFn: signOut });
  if (!user) {
    return (
      pathname !== '/sign-in' && (
        <Link to="/sign-in" search={{ next: href }} className="button">
          Sign in
        </Link>
      )
    );
  }
  return (
    <>
      <button type="button" className="quiet account-name" popoverTarget="account">
        {user.name}
      </button>
      <div id="account" className="account" popover="auto">
        <p className="muted">Signed in with {user.via === 'github' ? 'GitHub' : 'a token'}</p>
        <Link to="/actions" onClick={() => document.getElementById('account')?.hidePopover()}>
          Record of actions
        </Link>
        <button type="button" onClick={() => leaving.mutate()}>
          Sign out
        </button>
        {leaving.error && <p role="alert">{leaving.error.message}</p>}
      </div>
    </>
  );
}
