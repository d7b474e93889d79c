import { Link, useLocation } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Viewer } from '../../core/protocol/sign-in.ts';
import { useLiveUpdates } from '../api/live.ts';
import { SignOutButton } from '../components/sign-out-button.tsx';
import { Status } from '../components/status.tsx';
import { ThemeButton } from '../components/theme.tsx';
import { useCurrentRepository } from '../state/current-repository.ts';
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
  const repository = useCurrentRepository();
  return (
    <header className="top-bar">
      <Link to="/" search={{ repository }} className="brand">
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
  const repository = useCurrentRepository();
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
        <SignOutButton />
      </div>
    </>
  );
}
