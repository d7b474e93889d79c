import type { Detection } from './detection.ts';
import { type Purpose, REQUIREMENTS, type Requirement } from './requirements.ts';
import { findOwnTools } from './toolchain.ts';

export interface Goal {
  dataFolder: string;
  purpose: Purpose;
}

export type Check = Requirement & Detection;

/** Looks for everything that the purpose needs. It changes nothing. */
export function examine({ dataFolder, purpose }: Goal, env: NodeJS.ProcessEnv): Promise<Check[]> {
  const surroundings = { env, own: findOwnTools(dataFolder) };
  const needed = REQUIREMENTS.filter(
    ({ purposes, applies }) => purposes.includes(purpose) && (applies?.(purpose, env) ?? true),
  );
  return Promise.all(
    needed.map(async (requirement) => ({
      ...requirement,
      ...(await requirement.detect(surroundings)),
    })),
  );
}

export async function findLacking(goal: Goal, env: NodeJS.ProcessEnv): Promise<Check[]> {
  return (await examine(goal, env)).filter(({ state }) => state !== 'found');
}
