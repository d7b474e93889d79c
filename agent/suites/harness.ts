import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch, Program } from '../../core/engine/process/launch.ts';
import type { HarnessStatus } from '../../core/engine/steps.ts';
import type { LayerLocation } from '../toolchains/build-probe-and-layer.ts';
import type { ScratchFolder } from '../transports/scratch-folder.ts';
import type { Transport } from '../transports/transport.ts';

/** It is built with the layer, and lies in its folder. */
const LIBRARY = 'libvklab-harness.so';

export function harnessStatus(layer: LayerLocation): HarnessStatus {
  if ('problem' in layer) return layer;
  const isBuilt = existsSync(join(layer.folder, LIBRARY));
  return { problem: isBuilt ? null : 'it was not built, and needs 64-bit Linux or Android' };
}

interface HarnessPlaces {
  layer: LayerLocation;
  transport: Transport;
  scratch: ScratchFolder;
}

let scriptsWritten = 0;

/** The launch as the host must be given it, with its script in a file and the harness preloaded. */
export async function underHarness(
  launch: Launch,
  program: Program,
  { layer, transport, scratch }: HarnessPlaces,
): Promise<Launch> {
  if ('problem' in layer) throw new Error(`A plan asked for the harness: ${layer.problem}.`);
  const folder = await transport.push(layer.folder);
  const path = await scratch.write(`harness-${++scriptsWritten}.txt`, launch.script ?? '');
  const own = { ...transport.env, ...program.env, ...launch.env };
  const listOf = (...items: (string | undefined)[]): string => items.filter(Boolean).join(':');
  return {
    ...launch,
    args: [...launch.args, '--harness', path],
    env: {
      ...launch.env,
      // By name, since LD_PRELOAD can't hold a path with a space.
      LD_PRELOAD: listOf(LIBRARY, own.LD_PRELOAD),
      LD_LIBRARY_PATH: listOf(own.LD_LIBRARY_PATH, folder),
    },
  };
}
