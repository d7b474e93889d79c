import { compileOnlyGpusLike } from '../../core/devices/compile-only.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import type { RunOptions } from '../../core/suites/run-options.ts';
import { dataFolder } from '../installation.ts';

/** Whether a run's flags ask for compile-only devices, which this machine's own lab then needs. */
export function asksForCompileDevices({ suites = [], twin, device }: RunOptions): boolean {
  const executesNothing = suites.some((name) => suiteNamed(name).executesNothing);
  return executesNothing && !twin && compileOnlyGpusLike(device).length > 0;
}

export async function setUpCompileDevices(): Promise<void> {
  // Loaded only now, since few runs need it.
  const { setUpMachine } = await import('./install-requirements.ts');
  await setUpMachine({ dataFolder: dataFolder(process.env), purpose: 'compile' });
}
