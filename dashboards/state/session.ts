import { useQuery } from '@tanstack/react-query';
import { createContext } from 'react';
import { viewer } from '../api/client.ts';
import { post, request } from '../api/request.ts';

/** Why the link that opened this page signed nobody in. */
export const LinkProblem = createContext<string | null>(null);

/** Uses up the secret in the address, if there is one, and gives what went wrong. */
export async function followSignInLink(): Promise<string | null> {
  // A link that is pasted over a page with the same path loads nothing by itself.
  addEventListener('hashchange', () => location.hash.startsWith('#sign-in') && location.reload());
  if (!location.hash.startsWith('#sign-in')) return null;
  const fragment = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, '', location.pathname + location.search);
  const secret = fragment.get('sign-in');
  if (!secret) return fragment.get('sign-in-failed');
  return post('POST /api/session', { body: { secret } }).then(
    () => null,
    (error: Error) => error.message,
  );
}

/** Both load the page afresh, so that nothing read with the old rights stays in it. */
export async function signIn(secret: string, next: string): Promise<void> {
  await post('POST /api/session', { body: { secret } });
  location.replace(next);
}

export async function signOut(): Promise<void> {
  await request('DELETE /api/session');
  location.reload();
}

/** Acting on a repository, or operating the fleet. */
export type RequiredRight = { act: string } | 'operate';

/** Why the viewer lacks the right, or null if they have it. */
export function useMissingRight(right: RequiredRight): string | null {
  const { user, rights } = useQuery(viewer).data ?? {};
  if (!user || !rights) return 'Sign in to do this.';
  if (right === 'operate') {
    return rights.operate ? null : "This needs an admin's token, or write access to a repository.";
  }
  const mayAct = rights.act === 'all' || rights.act.includes(right.act);
  return mayAct ? null : `This needs write access to ${right.act}.`;
}
