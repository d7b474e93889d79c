import type { ReactNode } from 'react';
import { describeScopeGap } from '../../../core/history/regressions/scope-gaps.ts';
import type { Regression } from '../../../core/protocol/regression.ts';
import { Words } from '../report.tsx';

export function ScopeGap({ regression }: { regression: Regression }): ReactNode {
  const { outsideScope = [] } = regression;
  if (outsideScope.length === 0) return null;
  return (
    <div className="small">
      <Words text={`${describeScopeGap(outsideScope)}.`} />
    </div>
  );
}
