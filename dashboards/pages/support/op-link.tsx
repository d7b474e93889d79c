import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { CaseName } from '../../components/links.tsx';

/** To the op's types. */
export function OpLink({ op }: { op: string }): ReactNode {
  return (
    <Link to="/support" search={({ repository }) => ({ repository, op })}>
      <CaseName name={op} />
    </Link>
  );
}
