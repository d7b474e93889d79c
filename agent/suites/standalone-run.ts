import { dirname } from 'node:path';
import { COMPILE_ONLY } from '../../core/devices/compile-only.ts';
import { type ProgramEvidence, withEnd } from '../../core/engine/evidence.ts';
import type { Program } from '../../core/engine/process/launch.ts';
import type { SuiteSpec } from '../../core/engine/suite.ts';
import type { Environment } from '../../core/protocol/build-and-environment.ts';
import { SIDES, type SideName } from '../../core/protocol/job.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import { buildFolderOf, readBuildFacts } from '../bundles/build/cmake-cache.ts';
import { indexShaders } from '../bundles/build/spirv-index.ts';
import { librariesSize } from '../bundles/bundle.ts';
import { describeEnvironment, deviceEntries } from '../devices/environment.ts';
import { describeHost } from '../devices/host.ts';
import { runProbe } from '../devices/probe.ts';
import type { LayerLocation } from '../toolchains/build-probe-and-layer.ts';
import type { LaunchContext } from './run-program.ts';
import { type CombineSides, runSuite, type SidePrograms } from './run-suite.ts';

export interface LocalRun extends LaunchContext {
  spec: SuiteSpec;
  modelsFolder: string;
  programs: SidePrograms;
  combine?: CombineSides;
  layer: LayerLocation;
  /** Null where the native parts are not built. The environment then has less detail. */
  probe: string | null;
}

/** Runs a suite on programs that somebody else built, and gives its evidence up to any abort. */
export async function runLocally({
  spec,
  modelsFolder,
  programs,
  probe,
  layer,
  ...runner
}: LocalRun): Promise<Evidence[]> {
  const evidence: Evidence[] = [];
  const record = (item: Evidence): Promise<void> => Promise.resolve(void evidence.push(item));
  const { base, head } = programs;
  const indexed = { head: withShaders(head), base: base && withShaders(base) };
  // These are read while the suite runs, and must begin before it fills the shader cache.
  const environments = SIDES.flatMap((side) => {
    const program = programs[side];
    return program ? [sideEnvironmentOf(side, program, probe, runner)] : [];
  });
  const suite = { spec, modelsFolder, programs: indexed, layer, record, keepsResults: true };
  const running = runSuite({ ...suite, ...runner }).catch((error: unknown) => {
    if (!runner.signal.aborted) throw error;
  });
  const [described] = await Promise.all([Promise.all(environments), running]);
  for (const { side, environmentFor } of described) {
    const found = evidence
      .filter((item) => item.type === 'program')
      .find((item) => item.side === side);
    evidence.push({ type: 'environment', side, environment: environmentFor(found) });
  }
  return runner.signal.aborted ? withEnd(evidence) : evidence;
}

function withShaders(program: Program): Program {
  const folder = buildFolderOf(program.file);
  return folder ? { ...program, readShaders: () => indexShaders(folder) } : program;
}

interface SideEnvironment {
  side: SideName;
  /** Which device the program uses is known only once it has run. */
  environmentFor: (program: ProgramEvidence | undefined) => Environment;
}

async function sideEnvironmentOf(
  side: SideName,
  { file, env }: Program,
  probe: string | null,
  { transport, signal }: LaunchContext,
): Promise<SideEnvironment> {
  const folder = buildFolderOf(file);
  const [libraryBytes, host, build, report] = await Promise.all([
    // A program may be run from a folder that can't be listed.
    librariesSize(dirname(file)).catch(() => 0),
    describeHost(),
    folder ? readBuildFacts(folder, transport) : null,
    // A driver that breaks the probe may still run ggml, and then only detail is lost.
    probe ? runProbe(probe, transport, { env, signal }).catch(() => null) : null,
  ]);
  const general = await describeEnvironment({
    transport,
    host,
    env,
    build,
    loader: report?.loader,
  });
  if (libraryBytes > 0) general['build.libraryBytes'] = String(libraryBytes);
  // The label must not depend on the probe, which a broken driver fails.
  const compileOnly = env[COMPILE_ONLY];
  if (compileOnly) general['gpu.compileOnly'] = compileOnly;
  return {
    side,
    environmentFor: (program) => {
      const device = report?.devices.find(({ name }) => compileOnly || name === program?.device);
      return { ...(device ? deviceEntries(device) : bannerEntries(program)), ...general };
    },
  };
}

/** The little that ggml's banner says, under the keys that the probe's facts have. */
function bannerEntries(program: ProgramEvidence | undefined): Environment {
  if (!program) return {};
  const { traits } = program;
  const yesUnless = (trait: string, off: string): string | undefined =>
    traits[trait] && (traits[trait] === off ? 'no' : 'yes');
  const entries = Object.entries({
    'gpu.name': program.device,
    'gpu.subgroupSize': traits['warp size'],
    'gpu.sharedMemory': traits['shared memory'],
    'gpu.fp16': yesUnless('fp16', '0'),
    'gpu.coopmat': yesUnless('matrix cores', 'none'),
    'driver.name': traits.driver,
  });
  return Object.fromEntries(entries.flatMap(([key, value]) => (value ? [[key, value]] : [])));
}
