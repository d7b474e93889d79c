import type { Program } from '../../core/engine/process/launch.ts';
import type { Variables } from '../../core/variables.ts';
import { executableName, ownLibrariesFirst, pathsOn } from '../platforms/program-paths.ts';
import type { Transport } from '../transports/transport.ts';

/** Programs on the agent's machine, whether they were built, fetched, released or combined. */
export interface Binaries extends Pick<Program, 'readShaders'> {
  /** It is sent to the device's host whole, since libraries may lie anywhere in it. */
  folder: string;
  /** The path from `folder` to the programs, in parts. */
  bin: string[];
  /** The name of the test program. A release has only tools. */
  target?: string;
  modelBench?: string;
  tools?: string[];
}

/** Sends binaries to the device's host, and gives them as a program with these variables. */
export async function pushBinaries(
  binaries: Binaries,
  env: Variables,
  transport: Transport,
): Promise<Program> {
  const { folder, target, modelBench, tools = [], readShaders } = binaries;
  const { os } = transport;
  const { join } = pathsOn(os);
  const bin = join(await transport.push(folder), ...binaries.bin);
  const fileOf = (name: string): string => join(bin, executableName(name, os));
  return {
    file: target ? fileOf(target) : bin,
    modelBench: modelBench && fileOf(modelBench),
    tools: Object.fromEntries(tools.map((tool) => [tool, fileOf(tool)])),
    env: { ...env, ...ownLibrariesFirst(bin, { ...transport.env, ...env }, os) },
    readShaders,
  };
}
