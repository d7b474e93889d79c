import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  CURRENT_LAVAPIPE,
  namesDrivers,
  type UnpackedDriver,
} from '../../agent/devices/unpacked-drivers.ts';
import {
  COMPILE_ONLY,
  COMPILE_ONLY_GPUS,
  type CompileOnlyGpu,
} from '../../core/devices/compile-only.ts';
import type { Variables } from '../../core/variables.ts';
import { dataFolder } from '../installation.ts';
import { toolFolders } from './toolchain.ts';
import { hasOldLavapipe } from './vulkan-manifests.ts';

export function shimFile(shim: string): string {
  return `lib${shim}_noop_drm_shim.so`;
}

/** Those of the data folder's drivers that this machine uses. */
export function findUnpackedDrivers(env: NodeJS.ProcessEnv): UnpackedDriver[] {
  const { mesa, intelShim } = toolFolders(dataFolder(env));
  if (!existsSync(mesa)) return [];
  const variablesOf = (driver: string): Variables => ({
    LD_LIBRARY_PATH: mesa,
    VK_DRIVER_FILES: join(mesa, `${driver}_icd.json`),
  });
  const onShim = ({ name, driver, shim, env: choice }: CompileOnlyGpu): UnpackedDriver => ({
    id: `mesa/${name}`,
    env: {
      ...variablesOf(driver),
      LD_PRELOAD: join(shim === 'intel' ? intelShim : mesa, shimFile(shim)),
      ...choice,
      [COMPILE_ONLY]: name,
    },
  });
  const needsLavapipe = hasOldLavapipe(env) && !namesDrivers(env);
  return [
    ...(needsLavapipe ? [{ id: CURRENT_LAVAPIPE, env: variablesOf('lvp') }] : []),
    // Only the set-up for compile-only devices builds it, so it also shows that they are wanted.
    ...(existsSync(intelShim) ? COMPILE_ONLY_GPUS.map(onShim) : []),
  ];
}
