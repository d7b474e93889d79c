import type { ReactNode } from 'react';
import { useChoice } from '../../state/url-parameters.ts';
import { ChoiceFilter } from '../filters.tsx';

const NIGHT_COUNTS = { 30: 'Last 30 nights', 90: 'Last 90 nights', 365: 'Last 365 nights' };

/** How many of the latest nights the address asks for. */
export function useNightCount(): number {
  return Number(useChoice<string>('nights', NIGHT_COUNTS));
}

export function NightCountFilter(): ReactNode {
  return (
    <ChoiceFilter
      name="nights"
      label="Nights"
      bare
      value={String(useNightCount())}
      choices={Object.entries(NIGHT_COUNTS)}
    />
  );
}
