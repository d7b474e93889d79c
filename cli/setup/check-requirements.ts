import { Option } from 'commander';
import { installation } from '../installation.ts';
import { findOwnTools } from '../machine/toolchain.ts';
import type { Detection } from './detection.ts';
import { PURPOSES, REQUIREMENTS, type Requirement, type SetupPurpose } from './requirements.ts';

export interface SetupGoal {
  dataFolder: string;
  purpose: SetupPurpose;
}

export type RequirementCheck = Requirement & Detection;

/** Looks for everything that the purpose needs. It changes nothing. */
export function checkRequirements(
  { dataFolder, purpose }: SetupGoal,
  env: NodeJS.ProcessEnv,
): Promise<RequirementCheck[]> {
  const context = { env, own: findOwnTools(dataFolder) };
  const needed = REQUIREMENTS.filter(
    ({ purposes, applies }) => purposes.includes(purpose) && (applies?.(purpose, env) ?? true),
  );
  return Promise.all(
    needed.map(async (requirement) => ({
      ...requirement,
      ...(await requirement.detect(context)),
    })),
  );
}

export async function findLacking(
  goal: SetupGoal,
  env: NodeJS.ProcessEnv,
): Promise<RequirementCheck[]> {
  return (await checkRequirements(goal, env)).filter(({ state }) => state !== 'found');
}

export function purposeOption(): Option {
  return new Option(
    '--for <purpose>',
    "a whole lab, an agent, compile-only devices, or vklab's own tests",
  )
    .choices(PURPOSES)
    .default(installation.isAgentFile ? 'agent' : 'lab');
}
