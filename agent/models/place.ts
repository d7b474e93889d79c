import type { Model } from '../../core/options/model-source.ts';
import type { Trouble } from '../../core/protocol/timing.ts';
import { obtainModel } from '../suites/model-files.ts';
import type { LaunchContext } from '../suites/run-program.ts';

/** Each model's file on the device's host by its source, or why there is none. */
export async function placeModels(
  models: Model[],
  folder: string,
  { transport, progress, signal, mayDownload }: LaunchContext,
): Promise<Map<string, string | Trouble>> {
  const placed = new Map<string, string | Trouble>();
  for (const model of models) {
    progress({ activity: 'fetching models', done: placed.size, total: models.length });
    const file = await obtainModel(model, folder, signal, { mayDownload });
    // The file alone: a sandbox must not see what lies beside it.
    placed.set(model.source, typeof file === 'string' ? await transport.push(file) : file);
  }
  return placed;
}
