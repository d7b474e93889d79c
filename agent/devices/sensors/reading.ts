import type { SensorReading } from '../../../core/protocol/timing.ts';

export interface GpuIdentity {
  name: string;
  /** The probe's `id`, which begins with the GPU's UUID. It tells two cards of one model apart. */
  id?: string;
}

/** Null for `[N/A]` and the like. */
export function numberIn(text: string | undefined, unit = 1): number | null {
  const number = Number.parseFloat(text ?? '');
  return Number.isFinite(number) ? Math.round(number / unit) : null;
}

/** A reading from a source that has only numbers, or null if it had none. */
export function readingOf(
  numbers: Omit<SensorReading, 'throttled' | 'users'>,
): SensorReading | null {
  const isEmpty = Object.values(numbers).every((number) => number === null);
  return isEmpty ? null : { ...numbers, throttled: false, users: [] };
}

/** The card with this GPU's UUID, or else the only one of its model. */
export function cardOf<Card extends { uuid: string; name: string }>(
  { name, id }: GpuIdentity,
  cards: Card[],
): Card | undefined {
  const named = cards.filter((card) => card.name === name);
  const same = cards.find(({ uuid }) => uuid && id?.startsWith(uuid.replace(/^GPU|-/g, '')));
  return same ?? (named.length === 1 ? named[0] : undefined);
}
