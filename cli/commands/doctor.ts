import type { Command } from 'commander';
import { join } from 'shlex';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import {
  bubblewrapProblem,
  type SandboxProtection,
  sandboxProtection,
} from '../../agent/sandbox-self-test.ts';
import { isSoftware } from '../../core/devices/device.ts';
import { LabError } from '../../core/errors.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { dataFolder } from '../installation.ts';
import { findToolchain } from '../machine/toolchain.ts';
import {
  checkRequirements,
  purposeOption,
  type RequirementCheck,
} from '../setup/check-requirements.ts';
import {
  adviseOnGaps,
  checkGlslcSupport,
  describeGaps,
  type GlslcSupport,
} from '../setup/glslc-support.ts';
import { remedy } from '../setup/install-requirements.ts';
import { isTesting, type SetupPurpose } from '../setup/requirements.ts';
import { hasApt } from '../setup/system-packages.ts';

interface Health {
  ready: boolean;
  purpose: SetupPurpose;
  dataFolder: string;
  requirements: (Pick<RequirementCheck, 'name' | 'why' | 'state' | 'detail'> & {
    remedy: string | null;
  })[];
  devices: GlslcSupport[];
  /** Why no device is listed. */
  deviceProblem: string | null;
  /** Why untrusted code can't be run here. Only the tests need a sandbox to be ready. */
  sandboxProblem: string | null;
  sandbox: SandboxProtection | null;
  /** What points a build by hand at the headers and the glslc in the data folder. */
  cmakeArgs: string[];
}

const LIMITS: Record<SandboxProtection['limits'], string> = {
  'cgroup-v1': 'a cgroup (v1) limits memory and processes',
  'cgroup-v2': 'a cgroup (v2) limits memory and processes',
  measured:
    'memory and processes are measured twice a second, as there is no cgroup to use here (`vklab service` gets one from systemd)',
};

const EXAMPLES = `
It changes nothing, and exits with 1 when something is lacking.

Examples:
  vklab doctor                       check for all that a whole lab needs
  vklab doctor --for agent --json    check a machine that will only run an agent`;

export function define(command: Command): void {
  command
    .addOption(purposeOption())
    .option('--json', 'print one JSON document')
    .addHelpText('after', EXAMPLES)
    .action(async (options: { for: SetupPurpose; json?: boolean }) => {
      const health = await checkHealth(options.for, process.env);
      console.log(options.json ? JSON.stringify(health, null, 2) : render(health, process.env));
      process.exitCode = health.ready ? EXIT_CODES.pass : EXIT_CODES.failure;
    });
}

async function checkHealth(purpose: SetupPurpose, env: NodeJS.ProcessEnv): Promise<Health> {
  const goal = { purpose, dataFolder: dataFolder(env) };
  const checks = await checkRequirements(goal, env);
  const requirements = checks.map((check) => {
    const { name, why, state, detail } = check;
    return { name, why, state, detail, remedy: state === 'found' ? null : remedy(check, env) };
  });
  const seen = await lookForDevices(checks, env);
  const sandboxProblem = await bubblewrapProblem(hostVariables(env));
  const ready =
    checks.every(({ state }) => state === 'found') &&
    seen.deviceProblem === null &&
    (!isTesting(purpose) || sandboxProblem === null);
  const sandbox = sandboxProblem === null ? await sandboxProtection() : null;
  const { cmakeArgs } = await findToolchain(goal.dataFolder);
  return { ready, ...goal, requirements, ...seen, sandboxProblem, sandbox, cmakeArgs };
}

async function lookForDevices(
  checks: RequirementCheck[],
  env: NodeJS.ProcessEnv,
): Promise<Pick<Health, 'devices' | 'deviceProblem'>> {
  try {
    const devices = await checkGlslcSupport(env, 'discard');
    return { devices, deviceProblem: devices.length > 0 ? null : 'Vulkan lists no device.' };
  } catch (error) {
    if (!(error instanceof LabError)) throw error;
    const incomplete = checks.some(({ state }) => state === 'missing');
    const deviceProblem = incomplete ? "Devices can't be listed yet." : error.message;
    return { devices: [], deviceProblem };
  }
}

function render(health: Health, env: NodeJS.ProcessEnv): string {
  const width = Math.max(...health.requirements.map(({ name }) => name.length));
  const rows = health.requirements.map(({ name, state, detail, remedy }) => {
    const notes = [detail, remedy && `install ${remedy}`].filter(Boolean).join('; ');
    return `${state.padEnd(8)}  ${name.padEnd(width)}  ${notes}`;
  });
  const devices = health.devices.map(
    (device) => `Device: ${device.name}${isSoftware(device) ? ', a software device' : ''}`,
  );
  const gaps = describeGaps(health.devices);
  const advice = gaps.length > 0 ? [adviseOnGaps(env)] : [];
  const seen = health.deviceProblem ? [health.deviceProblem] : [...devices, ...gaps, ...advice];
  const notes = [...seen, describeSandbox(health), ...adviseOnBuilding(health)];
  return [...rows, '', ...notes, '', conclude(health, env)].join('\n');
}

function adviseOnBuilding({ cmakeArgs }: Health): string[] {
  return cmakeArgs.length > 0 ? [`To build ggml yourself, give CMake: ${join(cmakeArgs)}`] : [];
}

function describeSandbox({ sandbox, sandboxProblem }: Health): string {
  if (!sandbox) return `No sandbox for untrusted code: ${sandboxProblem}`;
  const calls = sandbox.seccomp ? 'seccomp filters system calls' : 'no seccomp filter for this CPU';
  return `Sandbox: ${calls}, and ${LIMITS[sandbox.limits]}.`;
}

function conclude({ ready, purpose, requirements }: Health, env: NodeJS.ProcessEnv): string {
  if (ready) return 'This machine is ready.';
  const installable = hasApt(env) && requirements.some(({ state }) => state !== 'found');
  const advice = installable ? ` Run \`vklab setup --for ${purpose}\`.` : '';
  return `This machine is not ready.${advice}`;
}
