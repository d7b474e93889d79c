import { type CheckCause, RECOVERIES, type Recovery } from '../protocol/health.ts';

/** What the lab remembers of a device's checks. */
export interface DeviceCheckState {
  /** The class and the boot that it was last checked in. */
  checkedIn: string | null;
  /** It was lost, or caused a task to fail, since that check. */
  troubled: boolean;
  dueAt: Date;
  quarantinedAt: Date | null;
  /** How often the lab has tried to bring it back from this quarantine. */
  tries: number;
}

export interface DueCheck {
  cause: CheckCause;
  recovery: Recovery | null;
}

const FIRST_REST_SECONDS = 15;
const LONGEST_REST_SECONDS = 4 * 3600;

/** Why a device needs a check before its next task. A new driver or boot counts as joining. */
export function reasonToCheck(
  state: Pick<DeviceCheckState, 'checkedIn' | 'troubled'> | undefined,
  setting: string,
): CheckCause | null {
  if (state?.checkedIn !== setting) return 'joined';
  return state.troubled ? 'trouble' : null;
}

export function dueCheck(
  state: DeviceCheckState | undefined,
  { setting, abilities, now }: { setting: string; abilities: string[]; now: Date },
): DueCheck | null {
  if (!state?.quarantinedAt) {
    const cause =
      reasonToCheck(state, setting) ?? (state && state.dueAt <= now ? 'interval' : null);
    return cause && { cause, recovery: null };
  }
  // A reboot or a new driver may have fixed it, so check it before any reset or power cycle.
  if (state.checkedIn !== setting) {
    return { cause: state.troubled ? 'trouble' : 'joined', recovery: null };
  }
  if (state.dueAt > now) return null;
  return { cause: 'quarantine', recovery: recoveryFor(state.tries, abilities) };
}

/** Each step that the owner allows is taken once in a quarantine. After them it is only checked. */
function recoveryFor(tries: number, abilities: string[]): Recovery | null {
  return RECOVERIES.filter((step) => abilities.includes(step))[tries] ?? null;
}

/** How long a quarantined device is left alone after this many tries. */
export function restSeconds(tries: number): number {
  return Math.min(FIRST_REST_SECONDS * 4 ** tries, LONGEST_REST_SECONDS);
}
