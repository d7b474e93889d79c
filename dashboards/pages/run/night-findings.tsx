import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { nightFindings } from '../../api/regressions.ts';
import { RegressionTable } from '../../components/regressions/table.tsx';

/** The tracked regressions that a night opened, added to or saw fixed. */
export function NightFindings({ runId }: { runId: string }): ReactNode {
  const rows = useQuery(nightFindings(runId)).data?.regressions ?? [];
  return rows.length > 0 && <RegressionTable title="Tracked regressions" rows={rows} />;
}
