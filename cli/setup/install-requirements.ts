import { InputError, LabError } from '../../core/errors.ts';
import { findLacking, type RequirementCheck, type SetupGoal } from './check-requirements.ts';
import { hasApt, installPackages } from './system-packages.ts';
import { type Machine, thisMachine } from './this-machine.ts';

/** Installs what the purpose needs and the machine lacks, after saying what that is. */
export async function setUpMachine(
  goal: SetupGoal,
  machine: Machine = thisMachine(),
): Promise<void> {
  const { env, say } = machine;
  const lacking = await findLacking(goal, env);
  if (lacking.length === 0) return;
  if (!hasApt(env)) throw new InputError(describePlan(lacking, env));
  say(describePlan(lacking, env));

  const missing = lacking.filter(({ state }) => state === 'missing');
  const packages = new Map(missing.flatMap(({ apt }) => (apt ? [[apt.name, apt]] : [])));
  if (packages.size > 0) await installPackages([...packages.values()], machine);

  // Only now is it known whether the system's packages exist, and how old they are.
  for (const { newer } of await findLacking(goal, env)) {
    if (newer) await newer.install(goal.dataFolder, machine);
  }

  const left = await findLacking(goal, env);
  if (left.length > 0) {
    const lines = left.map(
      ({ name, apt }) => `  ${name}${apt ? `, from the package ${apt.name}` : ''}`,
    );
    throw new LabError(["Still missing; check apt's sources and the PATH:", ...lines].join('\n'));
  }
}

export function describePlan(lacking: RequirementCheck[], env: NodeJS.ProcessEnv): string {
  const title = hasApt(env)
    ? 'vklab will install:'
    : 'vklab installs only with apt, which is not here. Please install:';
  const lines = lacking.map((check) => `  ${check.name} (${check.why}): ${remedy(check, env)}`);
  return [title, ...lines].join('\n');
}

export function remedy(
  { state, apt, newer, elsewhere }: RequirementCheck,
  env: NodeJS.ProcessEnv,
): string {
  if (!hasApt(env)) return elsewhere;
  if (!apt) return `in the data folder, ${newer?.cost}`;
  if (state === 'outdated') return `a newer ${apt.name}, unpacked into the data folder`;
  return `apt package ${apt.name}${newer ? ', or a newer one in the data folder' : ''}`;
}
