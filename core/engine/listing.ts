import { NOT_A_GPU } from '../ggml/test-output.ts';
import type { SideName } from '../protocol/job.ts';
import { listed } from '../text-format.ts';
import type { ProgramEvidence } from './evidence.ts';
import { describeExit, type Execution } from './process/execution.ts';
import type { Program } from './process/launch.ts';
import { discrepancyInListing } from './process/output-checks.ts';
import { SuiteEnded } from './session.ts';
/** With buffers of one byte, the Vulkan backend names every case as unsupported and computes none. */
export const NAME_ONLY = { GGML_VK_FORCE_MAX_BUFFER_SIZE: '1' };

/**
 * The device that a listing was made on. It ends the suite if that is none or the wrong one, or if
 * the listing can't be read in full.
 */
export function identifyDevice(
  side: SideName,
  program: Program,
  listing: Execution,
): Omit<ProgramEvidence, 'os' | 'partialListing'> {
  const { transcript } = listing;
  const { file, env, deviceName, backend = transcript.backend } = program;
  const banner = transcript.bannerOf(backend);
  if (!transcript.recognised && !transcript.tail.some((line) => line.includes('no device named'))) {
    throw notTheTestProgram(side, listing);
  }
  if (transcript.description === null && transcript.results.length === 0) {
    const others = [...transcript.backends].filter((name) => !NOT_A_GPU.test(name));
    const hint =
      others.length > 0 ? [`No device is named ${backend}. It has ${listed(others)}.`] : [];
    throw new SuiteEnded(side, 'no-device', [...transcript.tail.slice(-5), ...hint]);
  }
  if (program.backend === undefined && NOT_A_GPU.test(backend ?? '')) {
    throw new SuiteEnded(side, 'no-device', [`Its first device is ${backend}.`]);
  }
  const device = transcript.description ?? banner?.name ?? backend ?? 'an unnamed device';
  if (deviceName !== undefined && device !== deviceName.trim()) {
    throw new SuiteEnded(side, 'wrong-device', [`Expected ${deviceName}, found ${device}.`]);
  }
  const discrepancy = discrepancyInListing(transcript);
  if (discrepancy) throw new SuiteEnded(side, 'unreadable', discrepancy);
  const driver: Record<string, string> = banner?.driver ? { driver: banner.driver } : {};
  const traits = { ...driver, ...banner?.traits };
  return { type: 'program', side, file, env, backend, device, traits };
}

export function notTheTestProgram(side: SideName, execution: Execution): SuiteEnded {
  const exit = execution.stoppedFor ? [] : [describeExit(execution)];
  return new SuiteEnded(side, 'nonsense', [...execution.transcript.tail.slice(0, 3), ...exit]);
}
