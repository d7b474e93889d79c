import type { Program } from '../../core/engine/process/launch.ts';
import type { Model } from '../../core/options/model-source.ts';
import { SIDES, type SideName } from '../../core/protocol/job.ts';
import { describeEnvironment } from '../devices/environment.ts';
import { pinDevice } from '../devices/pin.ts';
import type { AgentContext, JobAssignment } from '../job.ts';
import { placeRelease } from './program.ts';

/** Both sides of a job that runs an archive in place of builds, unless the archive can't be used. */
export async function releasedSides(
  { host, transport, probe, owner, modelsFolder: kept }: AgentContext,
  { spec, deviceId, record, progress, signal }: JobAssignment,
  archive: Model,
): Promise<Partial<Record<SideName, Program>>> {
  const programs: Partial<Record<SideName, Program>> = {};
  const place = { kept, transport, signal, ownBuildsOnly: !owner.downloads.bundles };
  progress({ activity: 'fetching the archive' });
  for (const side of SIDES) {
    const pin = await pinDevice({ probe, transport, deviceId, env: spec[side].env, signal });
    const { device, loader, env, backend, allGpus } = pin;
    const environment = await describeEnvironment({ transport, host, env, device, loader });
    environment['build.archive'] = archive.source;
    await record({ type: 'environment', side, environment });
    const program = await placeRelease(archive, env, place);
    if ('problem' in program) {
      await record({ type: 'unusable', role: side, problem: program.problem });
      break;
    }
    programs[side] = {
      ...program,
      allGpus,
      backend,
      deviceName: device.name,
      deviceId,
      pci: device.pci,
    };
  }
  return programs;
}
