import { runProbe } from '../../agent/devices/probe.ts';
import {
  CURRENT_LAVAPIPE,
  namesDrivers,
  withDriver,
} from '../../agent/devices/unpacked-drivers.ts';
import { shellVariables } from '../../agent/platforms/host-variables.ts';
import type { SidePrograms } from '../../agent/suites/run-suite.ts';
import { localTransport } from '../../agent/transports/local.ts';
import {
  COMPILE_ONLY,
  COMPILE_ONLY_GPUS,
  type CompileOnlyGpu,
  compileOnlyGpusLike,
} from '../../core/devices/compile-only.ts';
import { isLavapipe, LAVAPIPE_VARIABLES } from '../../core/devices/device.ts';
import type { Program } from '../../core/engine/process/launch.ts';
import { InputError, LabError } from '../../core/errors.ts';
import { machineProbe } from '../machine/build-tools.ts';
import { findUnpackedDrivers } from '../machine/unpacked-mesa.ts';

/** ggml's name for one of the machine's own devices. */
const BACKEND = /^Vulkan\d+$/i;

/** The compile-only GPUs that `--device` means. None means a device of the machine's own. */
export function compileOnlyGpusMeant(device: string | undefined): CompileOnlyGpu[] {
  const gpus = compileOnlyGpusLike(device);
  if (gpus.length > 0 || BACKEND.test(device ?? '')) return gpus;
  const titles = COMPILE_ONLY_GPUS.map(({ title }) => title).join(', ');
  throw new InputError(
    `No device matches "${device}". Name Vulkan0, or a part of one of: ${titles}.`,
  );
}

export function onCompileOnlyGpu(program: Program, { name }: CompileOnlyGpu): Program {
  const driver = findUnpackedDrivers(process.env).find(({ env }) => env[COMPILE_ONLY] === name);
  if (!driver) throw new LabError(`${name} is not set up. Run \`vklab setup --for compile\`.`);
  const env = withDriver(program.env, driver, shellVariables(process.env));
  return { ...program, env: { ...env, GGML_VK_VISIBLE_DEVICES: '0' }, backend: 'Vulkan0' };
}

/** Moves each program that is told to use the system's old lavapipe to the current one. */
export async function onCurrentLavapipe(
  { base, head }: SidePrograms,
  signal: AbortSignal,
): Promise<SidePrograms> {
  const driver = findUnpackedDrivers(process.env).find(({ id }) => id === CURRENT_LAVAPIPE);
  const shell = shellVariables(process.env);
  const move = async (program: Program): Promise<Program> => {
    const { env } = program;
    // ggml uses a software device only if this names it.
    const visible = env.GGML_VK_VISIBLE_DEVICES ?? shell.GGML_VK_VISIBLE_DEVICES;
    if (!driver || !visible || namesDrivers(env)) return program;
    const report = await machineProbe(process.env, signal)
      .then((probe) => runProbe(probe, localTransport(shell), { env }))
      .catch(() => null);
    if (!report?.devices.some((it) => isLavapipe(it) && String(it.index) === visible.trim())) {
      return program;
    }
    const pinned = { ...LAVAPIPE_VARIABLES, ...env, GGML_VK_VISIBLE_DEVICES: '0' };
    return { ...program, env: withDriver(pinned, driver, shell) };
  };
  return { base: base && (await move(base)), head: await move(head) };
}
