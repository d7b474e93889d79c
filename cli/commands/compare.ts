import { type Command, Option } from 'commander';
import { judgeEvidence, sortEvidence } from '../../core/suites/judge.ts';
import { outcomesOfHead } from '../../core/suites/ops/judge/judge.ts';
import { findBinary, refuseSharedLibraries } from '../standalone/binaries.ts';
import { addPublishOptions, type PublishFlags, preparePublishing } from '../standalone/publish.ts';
import { addSessionOptions, policyOf, runHere, type SessionFlags } from '../standalone/session.ts';
import { addSideOptions, addSuiteOptions, readSuiteOptions } from '../suite-options.ts';

interface CompareFlags extends SessionFlags, PublishFlags {
  testsOnly?: boolean;
  allowLostSupport?: boolean;
}

const EXAMPLES = `
--device takes ggml's name for a device, such as Vulkan1 or SYCL0.
Exits with 0 for a pass, 1 for a regression, 2 for bad input and 3 when it could not tell.

Examples:
  vklab compare build-master build
  vklab compare build-master build -o 'MUL_MAT.*' --budget 300 --junit ops.xml
  vklab compare build build --head-env GGML_VK_DISABLE_COOPMAT2=1`;

export function define(command: Command): void {
  command
    .argument('<base>', 'test-backend-ops before the change, or its build folder')
    .argument('<head>', 'the same, with the change')
    .addOption(new Option('--suite <name>', 'what to compare').choices(['ops']).default('ops'));
  addSuiteOptions(command);
  addSideOptions(command);
  addSessionOptions(command)
    .option('--tests-only', 'the change touches only tests, so a new failing case does not block')
    .option('--allow-lost-support', 'a case that head no longer supports does not block');
  addPublishOptions(command);
  command.addHelpText('after', EXAMPLES).action(compare);
}

async function compare(base: string, head: string, flags: CompareFlags): Promise<void> {
  const { device, baseEnv, headEnv } = readSuiteOptions(flags);
  const programs = {
    base: { file: findBinary(base), env: baseEnv, backend: device },
    head: { file: findBinary(head), env: headEnv, backend: device },
  };
  await refuseSharedLibraries(programs.base, programs.head);
  // With no history to say where base fails, only running all of it can find what was fixed.
  const { testsOnly, allowLostSupport } = flags;
  const policy = policyOf(flags, { testsOnly, allowLostSupport, recheckOnBase: 'all' });
  const publish = preparePublishing(flags, process.env);
  const evidence = await runHere(programs, policy, flags.log);
  const report = { ...judgeEvidence(evidence, policy).result, timings: [], policy, programs };
  publish(report, outcomesOfHead(sortEvidence(evidence).suite, policy));
}
