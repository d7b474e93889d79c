import { type Command, Option } from 'commander';
import { compileOnlyLabel } from '../../core/devices/compile-only.ts';
import { RUN_ALPHA } from '../../core/engine/policy.ts';
import type { Program } from '../../core/engine/process/launch.ts';
import type { JobFacts, SuiteSpec } from '../../core/engine/suite.ts';
import { InputError } from '../../core/errors.ts';
import { NEVER_TIMED } from '../../core/layer/twin.ts';
import { readSideVariables } from '../../core/options/variables.ts';
import { DEFAULT_SUITE, type SideName } from '../../core/protocol/job.ts';
import { printable } from '../../core/reports/document.ts';
import type { DeviceReport } from '../../core/reports/junit.ts';
import { judgeEvidence, outcomesOf, withIdenticalSides } from '../../core/suites/judge.ts';
import { checksCases, needsOf, SUITE_NAMES, suiteNamed } from '../../core/suites/registry.ts';
import { sameVariables } from '../../core/variables.ts';
import { interruption } from '../interruption.ts';
import { machineProbe } from '../machine/build-tools.ts';
import { addCsvOption, refuseIneffectiveFlags, type TimingFlags } from '../options/suite.ts';
import { saveShaders } from '../output/saved-shaders.ts';
import { setUpCompileDevices } from '../setup/compile-devices.ts';
import { findBinary, findModelBench, refuseSharedLibraries } from '../standalone/binaries.ts';
import { compileOnlyGpusMeant, onCompileOnlyGpu } from '../standalone/choose-drivers.ts';
import { notesOnUnknownTests, testChangesBetween } from '../standalone/cross-check.ts';
import { findTools } from '../standalone/llama-tools.ts';
import {
  addPublishOptions,
  type PublishFlags,
  preparePublishing,
} from '../standalone/publish-report.ts';
import {
  addSessionOptions,
  readPolicy,
  runHere,
  type SessionFlags,
} from '../standalone/run-here.ts';
import { type HeadVariant, headVariantsOf } from '../standalone/tuning.ts';
import { wideningReasonBetween } from '../standalone/widening.ts';

interface CompareFlags extends SessionFlags, PublishFlags, TimingFlags {
  suite: string;
  testsOnly?: boolean;
  tune?: string[];
}

const EXAMPLES = `
--device takes ggml's name for a device, such as Vulkan1 or SYCL0.
Exits with 0 for a pass, 1 for a regression, 2 for bad input and 3 when it could not tell.

Examples:
  vklab compare build-master build
  vklab compare build-master build -o 'MUL_MAT.*' --budget 300 --junit ops.xml
  vklab compare build build --head-env GGML_VK_DISABLE_COOPMAT2=1
  vklab compare build-master build --suite timing -o MUL_MAT -p 'q4_K' --fail-over 5
  vklab compare build build --suite timing --model m.gguf --head-env GGML_VK_DISABLE_FUSION=1
  vklab compare build-master build --suite timing -o 'MUL_MAT(type_a=q4_K,m=4096,n=3,k=14336)'
  vklab compare build build --suite timing -o MUL_MAT --tune GGML_VK_MAX_NODES_PER_SUBMIT=10,1000
  vklab compare build-master build --suite fuzz --budget 120
  vklab compare build-master build --suite model
  vklab compare llama-old.tar.gz llama-new.tar.gz --suite model --control build-sycl
  vklab compare build-master build --suite model --model m.gguf --setting ngl=all,20 --setting fa=0,1`;

export function define(command: Command): void {
  command
    .argument('<base>', 'test-backend-ops before the change, or its build folder')
    .argument('<head...>', 'the same, with the change; `timing` takes several')
    .addOption(
      new Option('--suite <name>', 'what to compare').choices(SUITE_NAMES).default(DEFAULT_SUITE),
    );
  addSessionOptions(command, 'compare');
  addPublishOptions(command);
  addCsvOption(command).addOption(
    new Option('--tune <name=values>', 'time head with each value of a variable; may be repeated')
      .argParser((text, earlier: string[] = []) => [...earlier, text])
      .helpGroup('Timing:'),
  );
  command.addHelpText('after', EXAMPLES).action(compare);
}

async function compare(base: string, heads: string[], flags: CompareFlags): Promise<void> {
  const [head, ...others] = headVariantsOf(heads, flags.tune);
  if (!head) return;
  if (others.length > 0 || flags.tune) return tune(base, [head, ...others], flags);
  const takesCompileOnly = suiteNamed(flags.suite).executesNothing && !flags.twin;
  const gpus = takesCompileOnly ? compileOnlyGpusMeant(flags.device) : [];
  const { programs, spec } = await prepare(base, head, flags);
  const publish = preparePublishing(flags, process.env);
  if (gpus.length === 0) {
    return publish(await judgeHere(programs, spec, flags));
  }
  await setUpCompileDevices();
  // It names the device and its driver in each report.
  await machineProbe(process.env, interruption());
  const judged: DeviceReport[] = [];
  for (const gpu of gpus) {
    console.error(compileOnlyLabel(gpu.name));
    const on = (program: Program): Program => onCompileOnlyGpu(program, gpu);
    const moved = { base: on(programs.base), head: on(programs.head) };
    judged.push(await judgeHere(moved, spec, flags, judged.length > 0 ? 'a' : 'w'));
  }
  publish(judged);
}

/** Times each head against base in turn. */
async function tune(base: string, heads: HeadVariant[], flags: CompareFlags): Promise<void> {
  if (suiteNamed(flags.suite).kind !== 'performance') {
    throw new InputError('Several heads, and --tune, need --suite timing.');
  }
  // A mistake in the last head must not show only after the others have been timed.
  const jobs = [];
  for (const head of heads) {
    jobs.push({
      ...head,
      ...(await prepare(base, head, flags, { alpha: RUN_ALPHA / heads.length })),
    });
  }
  const publish = preparePublishing(flags, process.env);
  const judged: DeviceReport[] = [];
  for (const { label, programs, spec } of jobs) {
    if (interruption().aborted) break;
    console.error(printable(label));
    judged.push(await judgeHere(programs, spec, flags, judged.length > 0 ? 'a' : 'w'));
  }
  publish(
    judged,
    heads.map(({ label }) => label),
  );
}

async function prepare(
  base: string,
  head: HeadVariant,
  flags: CompareFlags,
  facts: Partial<JobFacts> = {},
): Promise<{ programs: Record<SideName, Program>; spec: SuiteSpec }> {
  const env = readSideVariables('compare', flags);
  const asked = specOf(flags);
  const backend = flags.device;
  const programs = {
    base: { ...(await filesOf(base, asked)), env: env.base, backend },
    head: { ...(await filesOf(head.path, asked)), env: { ...env.head, ...head.env }, backend },
  };
  await refuseSharedLibraries(programs.base, programs.head);
  const wideningReason = needsOf(asked).testProgram
    ? await wideningReasonBetween(programs)
    : undefined;
  const testChanges = await testChangesBetween(programs, flags);
  return { programs, spec: specOf(flags, { ...facts, ...testChanges, wideningReason }) };
}

async function judgeHere(
  programs: Record<SideName, Program>,
  spec: SuiteSpec,
  flags: CompareFlags,
  logMode?: 'w' | 'a',
): Promise<DeviceReport> {
  const { base, head } = programs;
  const evidence = await runHere(programs, spec, flags.log, logMode);
  const isIdentical = base.file === head.file && sameVariables(base.env, head.env);
  const { result } = judgeEvidence(evidence, isIdentical ? withIdenticalSides(spec) : spec);
  if (checksCases(spec)) result.notes.push(...(await notesOnUnknownTests(programs)));
  const report = { ...result, ...spec, programs };
  await saveShaders(report, evidence, flags);
  return { report, cases: outcomesOf(spec, evidence) };
}

function specOf(flags: CompareFlags, facts: Partial<JobFacts> = {}): SuiteSpec {
  const suite = suiteNamed(flags.suite);
  refuseIneffectiveFlags(flags, [suite.name]);
  if (flags.twin && !suite.runsUnderTwin) throw new InputError(NEVER_TIMED);
  if (flags.junit !== undefined && suite.kind === 'performance') {
    throw new InputError('Timings have no JUnit form. Use --csv.');
  }
  // With no history to say where base fails, only running all of it can find what was fixed.
  return {
    suite: suite.name,
    policy: readPolicy(suite, 'compare', flags, { ...facts, recheckOnBase: 'all' }),
  };
}

async function filesOf(
  path: string,
  spec: SuiteSpec,
): Promise<Pick<Program, 'file' | 'modelBench' | 'tools'>> {
  const needs = needsOf(spec);
  if (needs.llamaTools) return findTools(path);
  if (!needs.modelBench) return { file: findBinary(path) };
  const modelBench = findModelBench(path);
  return { file: needs.testProgram ? findBinary(path) : modelBench, modelBench };
}
