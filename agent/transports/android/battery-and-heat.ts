import type { PauseCheck } from '../../pause-checks.ts';
import type { RemoteShell } from '../remote/shell.ts';

/** A phone gets no tasks while its battery is below or above these. */
export interface PhoneLimits {
  /** In percent. */
  minBattery: number;
  /** The battery's, in °C. */
  maxTemperature: number;
}

export const DEFAULT_PHONE_LIMITS: PhoneLimits = { minBattery: 30, maxTemperature: 40 };

/** From `THERMAL_STATUS_MODERATE` on, the GPU is slowed enough to spoil timings. */
const THROTTLED = 2;

const PRINT_STATE = 'dumpsys battery; dumpsys thermalservice 2>/dev/null; true';

export function phoneLimitsCheck(shell: RemoteShell, limits: PhoneLimits): PauseCheck {
  return async (signal) =>
    exceededLimitIn(await shell.lines("read the battery's state", PRINT_STATE, { signal }), limits);
}

/** Reads `dumpsys`. A missing value, as on a board with no battery, is no reason to pause. */
export function exceededLimitIn(lines: string[], limits: PhoneLimits): string | null {
  const field = (name: string): string | undefined =>
    lines.find((line) => line.trim().startsWith(`${name}:`))?.replace(/.*:\s*/, '');
  if (field('present') !== 'false') {
    const percent = Math.round((100 * Number(field('level'))) / Number(field('scale')));
    if (percent < limits.minBattery) return `its battery is at ${percent}%`;
    const celsius = Number(field('temperature')) / 10;
    if (celsius > limits.maxTemperature) return `its battery is at ${celsius} °C`;
  }
  return Number(field('Thermal Status')) >= THROTTLED ? 'Android is slowing it down to cool' : null;
}
