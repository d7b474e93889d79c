import type { Environment } from '../protocol/build-and-environment.ts';

/** A value is null where a variable is not set. */
export interface EnvironmentMismatch {
  key: string;
  recorded: string | null;
  here: string | null;
}

/** A variable that one side lacks was unset there. Any other fact that it lacks is unknown. */
export function differencesBetween(
  recorded: Environment,
  here: Environment,
): EnvironmentMismatch[] {
  return Object.keys({ ...recorded, ...here })
    .map((key) => ({ key, recorded: recorded[key] ?? null, here: here[key] ?? null }))
    .filter((it) => it.recorded !== it.here)
    .filter((it) => it.key.startsWith('env.') || (it.recorded !== null && it.here !== null));
}
