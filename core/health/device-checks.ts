import { type CheckCause, RECOVERIES, type Recovery } from '../protocol/health.ts';

/** What the lab remembers of a device's checks. */
export interface DeviceCheckState {
  /** The class and the boot that it was last checked in. */
  checkedIn: string | null;
  /** It was lost, or let a task down, since then. */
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

/** Why a device must be checked before its next task. A new driver or boot is as good as joining. */
export function reasonToCheck(
  chart: Pick<DeviceCheckState, 'checkedIn' | 'troubled'> | undefined,
  setting: string,
): CheckCause | null {
  if (chart?.checkedIn !== setting) return 'joined';
  return chart.troubled ? 'trouble' : null;
}

export function dueCheck(
  chart: DeviceCheckState | undefined,
  { setting, abilities, now }: { setting: string; abilities: string[]; now: Date },
): DueCheck | null {
  if (!chart?.quarantinedAt) {
    const cause =
      reasonToCheck(chart, setting) ?? (chart && chart.dueAt <= now ? 'interval' : null);
    return cause && { cause, recovery: null };
  }
  // A reboot or a new driver may have cured it, so it is looked at before anything harsher is done.
  if (chart.checkedIn !== setting) {
    return { cause: chart.troubled ? 'trouble' : 'joined', recovery: null };
  }
  if (chart.dueAt > now) return null;
  return { cause: 'quarantine', recovery: recoveryFor(chart.tries, abilities) };
}

/** Each step that the owner allows is taken once in a quarantine. After them it is only checked. */
function recoveryFor(tries: number, abilities: string[]): Recovery | null {
  return RECOVERIES.filter((step) => abilities.includes(step))[tries] ?? null;
}

/** How long a quarantined device is left alone after this many tries. */
export function restSeconds(tries: number): number {
  return Math.min(FIRST_REST_SECONDS * 4 ** tries, LONGEST_REST_SECONDS);
}
