import { openAsBlob } from 'node:fs';
import { dirname, join } from 'node:path';
import { baselineOf } from '../../../core/devices/cpu-baseline.ts';
import { partsOfPlatform } from '../../../core/devices/platform.ts';
import { LabError } from '../../../core/errors.ts';
import { ARCHIVE_TYPE, type BundleSupply, type SideBuild } from '../../../core/protocol/build.ts';
import { MAX_REASON_LENGTH } from '../../../core/protocol/http.ts';
import { BadArchive, pack, unpack, withStaging } from '../../cache/tar-archive.ts';
import { RefusedCall } from '../../lease/connection.ts';
import type { LeaseClient } from '../../lease/lease-client.ts';
import { executableName } from '../../platforms/program-paths.ts';
import type { BuildResult } from '../build/build-bundle.ts';
import { targetsOf } from '../build/builder.ts';
import { type Bundle, placeBundle, readBundle, shadersOf } from '../bundle.ts';
import { foreignKindOf } from './executable-format.ts';

/** What a lease has to send and fetch bundles with. */
export interface BundleExchange {
  supply: BundleSupply;
  lab: Pick<LeaseClient, 'call'>;
  /** Where archives are packed and unpacked. It is on the same file system as the bundles. */
  staging: string;
}

const GONE = 410;

/** Hands the lab a bundle, or the reason why there is none. */
export async function sendBuild(
  { lab, staging }: BundleExchange,
  id: string,
  built: BuildResult,
): Promise<void> {
  if (!built.bundle) {
    const { failure, seconds, facts } = built;
    return lab.call('PUT /api/leases/:id/builds/:build/failure', {
      build: id,
      body: { failure, seconds, facts },
    });
  }
  const { bin, seconds } = built.bundle;
  await withStaging(staging, async (folder) => {
    const file = join(folder, 'archive');
    const query = { sha256: await pack(dirname(bin), file), seconds };
    const body = await openAsBlob(file, { type: ARCHIVE_TYPE });
    await lab.call('PUT /api/leases/:id/builds/:build/bundle', { build: id, query, body });
  });
}

/** Downloads a bundle into `place`. The lab is told to drop one that is bad. */
export async function fetchBundle(
  { supply, lab, staging }: BundleExchange,
  { id, archive, builder }: Extract<SideBuild, { state: 'stored' }>,
  { tree, place }: { tree: string; place: string },
): Promise<Bundle> {
  try {
    return await withStaging(staging, async (folder) => {
      const [file, unpacked] = [join(folder, 'archive'), join(folder, 'bundle')];
      await lab.call('GET /api/leases/:id/builds/:build/bundle', { build: id, saveTo: file });
      await unpack(file, archive.sha256, unpacked);
      return placeBundle(unpacked, await checkedBundle(unpacked, tree, supply), place);
    });
  } catch (error) {
    const isGone = error instanceof RefusedCall && error.status === GONE;
    if (!isGone && !(error instanceof BadArchive)) throw error;
    const problem = `The bundle that ${builder} built can't be used: ${error.message}`;
    const sentence = problem.endsWith('.') ? problem : `${problem}.`;
    await dropBuild(lab, id, sentence);
    throw new LabError(sentence);
  }
}

/** It is no error if the lab has dropped it already. */
export function dropBuild(lab: BundleExchange['lab'], id: string, reason: string): Promise<void> {
  const body = { reason: reason.slice(0, MAX_REASON_LENGTH) };
  return lab
    .call('POST /api/leases/:id/builds/:build/drop', { build: id, body })
    .catch((error: unknown) => {
      if (!(error instanceof RefusedCall) || error.status !== GONE) throw error;
    });
}

async function checkedBundle(folder: string, tree: string, supply: BundleSupply): Promise<Bundle> {
  const { platform, recipe } = supply;
  const bundle = await readBundle(folder);
  const shaders = bundle && (await shadersOf(bundle).catch(() => null));
  if (!bundle || !shaders) throw new BadArchive('a part of it is missing or damaged');
  if (bundle.tree !== tree) throw new BadArchive(`it is of tree ${bundle.tree}, not ${tree}`);

  const wanted = `${platform} (${baselineOf(recipe.cmakeArgs, partsOfPlatform(platform).arch)})`;
  const stated = `${bundle.platform} (${bundle.cpu})`;
  if (bundle.platform && stated !== wanted) {
    throw new BadArchive(`it is for ${stated}, and this host needs ${wanted}`);
  }
  // A recipe can make a builder compile for another platform than it meant to.
  for (const target of targetsOf(recipe)) {
    const program = join(bundle.bin, executableName(target, platform));
    const foreign = await foreignKindOf(program, platform).catch(() => {
      throw new BadArchive(`it has no program ${target} for ${platform}`);
    });
    if (foreign) throw new BadArchive(`it holds ${foreign}, and this host needs ${wanted}`);
  }
  return bundle;
}
