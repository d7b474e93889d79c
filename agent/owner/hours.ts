import type { OwnerSettings } from '../../core/owner/settings.ts';
import { closedUntil } from '../../core/owner/working-hours.ts';
import type { PauseCheck } from '../pause-checks.ts';

export function hoursCheck({ hours, timeZone }: OwnerSettings): PauseCheck {
  return async () => {
    const until = closedUntil(hours, new Date(), timeZone);
    return until && `outside its owner's hours, until ${until} local time`;
  };
}
