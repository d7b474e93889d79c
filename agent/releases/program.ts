import { posix, win32 } from 'node:path';
import type { Program } from '../../core/engine/process/launch.ts';
import type { Model } from '../../core/options/model-source.ts';
import type { Variables } from '../../core/variables.ts';
import { openRelease } from '../bundles/releases/release.ts';
import type { ReleaseCache } from '../bundles/releases/unpack.ts';
import { ownLibrariesFirst } from '../platforms/program-paths.ts';
import type { LaunchContext } from '../suites/run-program.ts';
import { executableName } from '../toolchains/tool-versions.ts';

/** Puts an archive's tools on the device's host, and gives them as a program with these variables. */
export async function placeRelease(
  archive: Model,
  env: Variables,
  {
    transport,
    ownBuildsOnly,
    ...store
  }: ReleaseCache & Pick<LaunchContext, 'transport' | 'ownBuildsOnly'>,
): Promise<Program | { problem: string }> {
  if (ownBuildsOnly) {
    const why = "this machine's owner has turned `downloads.bundles` off";
    return { problem: `${archive.source} can't be used: ${why}.` };
  }
  const { os } = transport;
  const release = await openRelease(archive, { ...store, os });
  if ('problem' in release) return release;
  const { join } = os === 'win32' ? win32 : posix;
  // All of it, since its libraries may lie beside `bin` and not in it.
  const bin = join(await transport.push(release.folder), ...release.bin);
  const files = release.tools.map((tool) => [tool, join(bin, executableName(tool, os))]);
  return {
    file: bin,
    tools: Object.fromEntries(files),
    env: { ...env, ...ownLibrariesFirst(bin, { ...transport.env, ...env }, os) },
  };
}
