import { type Command, InvalidArgumentError } from 'commander';
import { findNative } from '../../agent/devices/native-build.ts';
import type { Layer } from '../../agent/layer/recorder.ts';
import { shellVariables } from '../../agent/platforms/host-variables.ts';
import { keeperVariables } from '../../agent/platforms/process-tree.ts';
import { runLocally } from '../../agent/suites/locally.ts';
import type { Programs } from '../../agent/suites/run-suite.ts';
import { localTransport } from '../../agent/transports/local.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { complaintIn, FAULTS } from '../../core/layer/variables.ts';
import type { Evidence } from '../../core/protocol/evidence.ts';
import type { SuiteSpec } from '../../core/protocol/job.ts';
import { printable } from '../../core/reports/document.ts';
import { describeProgress } from '../../core/reports/progress.ts';
import { type OpsPolicy, opsPolicySchema } from '../../core/suites/ops/policy.ts';
import { listed } from '../../core/words.ts';
import { interruption } from '../interruption.ts';
import { modelsFolder } from '../machine/folders.ts';
import { layerAtHand, machineLayer, nativeLocation } from '../machine/kit.ts';
import { readSuiteOptions, type SuiteFlags } from '../options/suite.ts';
import { openOutput } from '../output/file.ts';
import { showProgress } from '../output/progress.ts';
import { combinerOf } from './combination.ts';

export interface SessionFlags extends SuiteFlags {
  jobs?: number;
  log?: string;
}

export function addSessionOptions(command: Command): Command {
  return command
    .option(
      '-j, --jobs <n>',
      "the program's worker threads (default: the cores, up to 16)",
      workerCount,
    )
    .option('--log <file>', 'keep all that the program prints');
}

function workerCount(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

export function policyOf(flags: SessionFlags, more: Partial<OpsPolicy> = {}): OpsPolicy {
  return opsPolicySchema.parse({
    ...readSuiteOptions(flags),
    workers: flags.jobs,
    ...more,
  });
}

/** Runs the suite on this machine with progress on stderr, and refuses what is a user's mistake. */
export async function runHere(
  programs: Programs,
  spec: SuiteSpec,
  logFile?: string,
): Promise<Evidence[]> {
  const probe = await findNative(nativeLocation('probe', process.env));
  const signal = interruption();
  const layer = await layerFor(programs, spec, signal);
  const log = logFile === undefined ? null : openOutput(logFile);
  const display = showProgress();
  try {
    const evidence = await runLocally({
      spec,
      modelsFolder: modelsFolder(process.env),
      programs,
      combine: combinerOf(programs, spec),
      probe,
      layer,
      transport: localTransport({ ...shellVariables(process.env), ...keeperVariables(probe) }),
      log: (line) => log?.write(`${line}\n`),
      progress: (progress) => display.update(describeProgress(progress)),
      signal,
    });
    refuseMistakes(evidence, programs, spec);
    return evidence;
  } finally {
    display.stop();
    if (signal.aborted) console.error(`vklab: ${messageOf(signal.reason)}`);
    log?.close();
  }
}

/** Only a run that would mean much less without the layer waits for it to be built. */
function layerFor({ base, head }: Programs, spec: SuiteSpec, signal: AbortSignal): Promise<Layer> {
  const isNeeded =
    spec.suite === 'model' ||
    (spec.suite === 'ops' && (spec.policy.twin ?? head.env[FAULTS] ?? base?.env[FAULTS]));
  return isNeeded ? machineLayer(process.env, signal) : layerAtHand(process.env);
}

function refuseMistakes(evidence: Evidence[], programs: Programs, { suite }: SuiteSpec): void {
  const end = evidence.find((item) => item.type === 'end');
  if (end?.reason === 'no-match') {
    const what = end.lines.length > 0 ? `-o ${listed(end.lines, 'or')}` : '-o and -p';
    const kind = { ops: 'test', timing: 'perf', model: 'model' }[suite];
    throw new InputError(`No ${kind} case matches ${what}.`);
  }
  const complaint = end?.reason === 'no-device' && complaintIn(end.lines);
  if (complaint) throw new InputError(printable(complaint));
  if (end?.reason === 'nonsense') {
    const said = end.lines.map((line) => `\n  ${printable(line)}`).join('');
    throw new InputError(
      `${programs[end.side]?.file} does not answer as test-backend-ops does:${said}`,
    );
  }
}
