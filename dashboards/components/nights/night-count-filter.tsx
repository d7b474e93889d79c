import type { ReactNode } from 'react';
import { oneOf, useParameters } from '../../state/url-parameters.ts';
import { ChoiceFilter } from '../filters.tsx';

const WINDOWS = ['30', '90', '365'] as const;

/** How many of the latest nights the address asks for. */
export function useNightCount(): string {
  return oneOf(WINDOWS, useParameters().nights);
}

export function NightCountFilter(): ReactNode {
  return (
    <ChoiceFilter
      name="nights"
      label="Nights"
      bare
      value={useNightCount()}
      choices={WINDOWS.map((nights) => [nights, `Last ${nights} nights`])}
    />
  );
}
