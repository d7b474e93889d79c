import { type Command, Option } from 'commander';
import type { Program } from '../../agent/suites/run-suite.ts';
import { InputError } from '../../core/errors.ts';
import { SUITES, type Suite, type SuiteSpec } from '../../core/protocol/job.ts';
import { sameVariables } from '../../core/protocol/variables.ts';
import { judgeEvidence, sortEvidence, withIdenticalSides } from '../../core/suites/judge.ts';
import { outcomesOfHead } from '../../core/suites/ops/judge/judge.ts';
import { addModelOptions, type ModelFlags, readModelOptions } from '../options/model.ts';
import { addSideOptions, addSuiteOptions, readSuiteOptions } from '../options/suite.ts';
import { addTimingOptions, refuseTimingFlags, type TimingFlags } from '../options/timing.ts';
import { saveShaders } from '../output/saved-shaders.ts';
import { findBinary, findModelBench, refuseSharedLibraries } from '../standalone/binaries.ts';
import { withTestChange } from '../standalone/combination.ts';
import { addControlOptions, type ControlFlags, controlOf } from '../standalone/control.ts';
import { findTools, readModelPolicy } from '../standalone/model.ts';
import { addPublishOptions, type PublishFlags, preparePublishing } from '../standalone/publish.ts';
import { addSessionOptions, policyOf, runHere, type SessionFlags } from '../standalone/session.ts';
import { readTimingPolicy } from '../standalone/timing.ts';

interface CompareFlags extends SessionFlags, PublishFlags, TimingFlags, ModelFlags, ControlFlags {
  suite: Suite;
  testsOnly?: boolean;
  allowLostSupport?: boolean;
  allowWeakenedTests?: boolean;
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
  vklab compare build-master build --suite model
  vklab compare llama-old.tar.gz llama-new.tar.gz --suite model --control build-sycl
  vklab compare build-master build --suite model --model m.gguf --setting ngl=all,20 --setting fa=0,1`;

export function define(command: Command): void {
  command
    .argument('<base>', 'test-backend-ops before the change, or its build folder')
    .argument('<head>', 'the same, with the change')
    .addOption(new Option('--suite <name>', 'what to compare').choices(SUITES).default('ops'));
  addSuiteOptions(command);
  addSideOptions(command);
  addSessionOptions(command)
    .option('--tests-only', 'the change touches only tests, so a new failing case does not block')
    .option('--allow-lost-support', 'a case that head no longer supports does not block')
    .option('--allow-weakened-tests', 'cases that head removes or loosens do not block');
  addPublishOptions(command);
  addTimingOptions(command);
  addModelOptions(command);
  addControlOptions(command);
  command.addHelpText('after', EXAMPLES).action(compare);
}

async function compare(base: string, head: string, flags: CompareFlags): Promise<void> {
  const { device, baseEnv, headEnv } = readSuiteOptions(flags);
  const asked = specOf(flags);
  const programs = {
    base: { ...(await filesOf(base, asked)), env: baseEnv, backend: device },
    head: { ...(await filesOf(head, asked)), env: headEnv, backend: device },
  };
  await refuseSharedLibraries(programs.base, programs.head);
  const spec = await withTestChange(asked, programs);
  const publish = preparePublishing(flags, process.env);
  const evidence = await runHere(programs, spec, flags.log);
  const isIdentical = programs.base.file === programs.head.file && sameVariables(baseEnv, headEnv);
  const judged = isIdentical ? withIdenticalSides(spec) : spec;
  const report = { ...judgeEvidence(evidence, judged).result, ...spec, programs };
  const { suite } = sortEvidence(evidence);
  publish(report, spec.suite === 'timing' ? [] : outcomesOfHead(suite, spec.policy));
  await saveShaders(report, evidence, flags);
}

function specOf(flags: CompareFlags): SuiteSpec {
  const { suite, testsOnly, allowLostSupport, allowWeakenedTests = false } = flags;
  if (suite === 'model')
    return { suite, policy: { ...readModelPolicy(flags), allowWeakenedTests } };
  readModelOptions(flags, false);
  if (controlOf(flags)) throw new InputError('A control needs --suite model.');
  if (suite === 'timing') return { suite, policy: readTimingPolicy(flags) };
  refuseTimingFlags(flags);
  // With no history to say where base fails, only running all of it can find what was fixed.
  return {
    suite,
    policy: policyOf(flags, {
      testsOnly,
      allowLostSupport,
      allowWeakenedTests,
      recheckOnBase: 'all',
    }),
  };
}

async function filesOf(
  path: string,
  spec: SuiteSpec,
): Promise<Pick<Program, 'file' | 'modelBench' | 'tools'>> {
  if (spec.suite === 'model') return findTools(path);
  if (spec.suite === 'ops' || spec.policy.models.length === 0) return { file: findBinary(path) };
  const modelBench = findModelBench(path);
  return { file: spec.policy.ops ? findBinary(path) : modelBench, modelBench };
}
