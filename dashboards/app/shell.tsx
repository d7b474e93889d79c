import { useQuery } from '@tanstack/react-query';
import { Outlet, useLocation } from '@tanstack/react-router';
import { type ReactNode, use, useEffect, useRef } from 'react';
import type { Viewer } from '../../core/protocol/sign-in.ts';
import { viewer } from '../api/client.ts';
import { ActionDialogProvider } from '../components/action-dialog.tsx';
import { Loaded } from '../components/loading-state.tsx';
import { SignInPage } from '../pages/sign-in/page.tsx';
import { LinkProblem } from '../state/session.ts';
import './shell.css';
import { TopBar } from './top-bar.tsx';

/** How soon to ask again for rights that GitHub could not give. */
const RETRY_MS = 15_000;

export function Shell(): ReactNode {
  const query = useQuery({
    ...viewer,
    refetchInterval: ({ state }) => (state.data?.problem ? RETRY_MS : false),
  });
  return <Loaded query={query}>{(who) => <Frame who={who} />}</Loaded>;
}

function Frame({ who }: { who: Viewer }): ReactNode {
  const main = useRef<HTMLElement>(null);
  const pathname = useLocation({ select: (location) => location.pathname });
  const firstPath = useRef(pathname).current;
  const hasMoved = useRef(false);
  useEffect(() => {
    hasMoved.current ||= pathname !== firstPath;
    // The link that led here is gone, and a keyboard would start again from the top bar.
    if (hasMoved.current) main.current?.focus({ preventScroll: true });
  }, [pathname, firstPath]);

  const mayRead = (who.user !== null || who.publicRead) && !who.problem;
  const linkFailed = use(LinkProblem) !== null && !who.user && pathname === firstPath;
  return (
    <ActionDialogProvider>
      <button type="button" className="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <TopBar who={who} mayRead={mayRead} />
      <main className="stack" ref={main} tabIndex={-1}>
        {mayRead && !linkFailed ? <Outlet /> : <SignInPage />}
      </main>
    </ActionDialogProvider>
  );
}
