import { makeBadge } from 'badge-maker';
import type { Condition } from '../../core/protocol/repository.ts';

const BADGES: Record<Condition | 'none', { message: string; color: string }> = {
  regression: { message: 'regression', color: 'red' },
  'does-not-build': { message: 'does not build', color: 'red' },
  acknowledged: { message: 'acknowledged', color: 'yellow' },
  failing: { message: 'known failures', color: 'yellow' },
  'seems-slower': { message: 'seems slower', color: 'yellow' },
  unjudged: { message: 'unjudged', color: 'yellow' },
  cancelled: { message: 'cancelled', color: 'yellow' },
  overdue: { message: 'overdue', color: 'yellow' },
  partial: { message: 'partly tested', color: 'yellow' },
  healthy: { message: 'healthy', color: 'brightgreen' },
  away: { message: 'not tested', color: 'lightgrey' },
  none: { message: 'no runs', color: 'lightgrey' },
};

/** As SVG. */
export function badgeOf(target: string, condition: Condition | 'none'): string {
  return makeBadge({ label: target, ...BADGES[condition] });
}
