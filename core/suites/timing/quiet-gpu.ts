import type { SensorReading } from '../../protocol/timing.ts';

/** Most GPUs begin to lower their clocks a little above this. */
const HOT_CELSIUS = 80;
/** A desktop keeps a GPU less busy than this. */
const BUSY_PERCENT = 25;

export function isHot({ celsius, throttled }: SensorReading): boolean {
  return throttled || (celsius ?? 0) >= HOT_CELSIUS;
}

/** Why a GPU that the suite has left alone is unfit for timing, or null when it is fit. */
export function disturbanceOf(reading: SensorReading): string | null {
  const { celsius, busyPercent, users } = reading;
  if (isHot(reading)) return `stayed hot${celsius === null ? '' : ` (${celsius} °C)`}`;
  if ((busyPercent ?? 0) < BUSY_PERCENT) return null;
  return `was ${busyPercent}% busy with ${users.length > 0 ? users.join(', ') : 'other work'}`;
}
