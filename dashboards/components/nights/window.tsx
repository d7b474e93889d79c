import type { ReactNode } from 'react';
import { oneOf, useParameters } from '../../app/search.ts';
import { ChoiceFilter } from '../filters.tsx';

const WINDOWS = ['30', '90', '365'] as const;

/** How many of the latest nights the address asks for. */
export function useWindow(): string {
  return oneOf(WINDOWS, useParameters().nights);
}

export function WindowFilter(): ReactNode {
  return (
    <ChoiceFilter
      name="nights"
      label="Nights"
      bare
      value={useWindow()}
      choices={WINDOWS.map((nights) => [nights, `Last ${nights} nights`])}
    />
  );
}
