import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { signOut } from '../state/session.ts';

export function SignOutButton(): ReactNode {
  const leaving = useMutation({ mutationFn: signOut });
  return (
    <>
      <button type="button" onClick={() => leaving.mutate()}>
        Sign out
      </button>
      {leaving.error && <p role="alert">{leaving.error.message}</p>}
    </>
  );
}
