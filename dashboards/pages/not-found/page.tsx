import { useLocation } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { NotFound } from '../../components/not-found.tsx';

export function NotFoundPage(): ReactNode {
  return <NotFound what="page" name={useLocation().pathname} />;
}
