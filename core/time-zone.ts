const DAY_MS = 86_400_000;

/** A zone's clocks. A reading is what they show, in milliseconds, as if that were UTC. */
interface Clocks {
  /**
   * When they show this. Of a time that they show twice it is the first, and one that they skip
   * comes as if they had not been put forward yet.
   */
  instantOf: (reading: number) => number;
  /** No lower reading stands for this instant or a later one. */
  earliestReading: (instant: number) => number;
}

export function isTimeZone(name: string): boolean {
  try {
    clocksOf(name);
    return true;
  } catch {
    return false;
  }
}

export function clocksOf(timeZone: string): Clocks {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  const offsetAt = (instant: number): number => {
    const [, sign, hours = 0, minutes = 0] =
      /GMT([+-])(\d\d):(\d\d)/.exec(format.format(instant)) ?? [];
    return (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
  };
  return {
    instantOf(reading) {
      const before = offsetAt(reading - DAY_MS);
      const fitting = [before, offsetAt(reading + DAY_MS)].find(
        (offset) => offsetAt(reading - offset) === offset,
      );
      return reading - (fitting ?? before);
    },
    earliestReading: (instant) => instant + Math.min(offsetAt(instant - DAY_MS), offsetAt(instant)),
  };
}
