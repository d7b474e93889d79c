import type { Execution } from '../../core/engine/process/execution.ts';
import type { Launch } from '../../core/engine/process/launch.ts';
import type { Transport } from '../transports/transport.ts';

/**
 * Runs launches at once, with a folder on the host in which they can meet. The file `ended` appears
 * there as soon as one of them has, so that none waits for another that never came.
 */
export async function runTogether(
  launches: Launch[],
  transport: Transport,
  run: (launch: Launch) => Execution | Promise<Execution>,
): Promise<Execution[]> {
  const folder = await transport.scratch();
  const running = launches.map(async (launch) => {
    try {
      return await run({ ...launch, env: { ...launch.env, VKLAB_MEETING_FOLDER: folder.path } });
    } finally {
      // It is there already if another ended first.
      await folder.write('ended', '').catch(() => {});
    }
  });
  await Promise.allSettled(running);
  await folder.remove();
  return Promise.all(running);
}
