import type { Command } from 'commander';
import { readSideVariables } from '../../core/options/variables.ts';
import { sortEvidence } from '../../core/suites/judge.ts';
import { judgeWithoutBase } from '../../core/suites/ops/judge/without-base.ts';
import { opsSuite } from '../../core/suites/ops/suite.ts';
import { saveShaders } from '../output/saved-shaders.ts';
import { findBinary } from '../standalone/binaries.ts';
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

const EXAMPLES = `
--device takes ggml's name for a device, such as Vulkan1 or SYCL0.
Exits with 0 for a pass, 1 for a failure, 2 for bad input and 3 when it could not tell.

Examples:
  vklab ops build/bin/test-backend-ops
  vklab ops build -o MUL_MAT -p 'type_a=q4_K' --junit ops.xml
  vklab ops build -o SCALE --env GGML_VK_VISIBLE_DEVICES=0    on lavapipe
  vklab ops build -o MUL_MAT --twin mtt-x300`;

export function define(command: Command): void {
  command.argument('<binary>', 'test-backend-ops, or a build folder that holds it');
  addSessionOptions(command, 'ops');
  addPublishOptions(command);
  command.addHelpText('after', EXAMPLES).action(ops);
}

async function ops(binary: string, flags: SessionFlags & PublishFlags): Promise<void> {
  const env = readSideVariables('ops', flags).head;
  const programs = { head: { file: findBinary(binary), env, backend: flags.device } };
  const policy = readPolicy(opsSuite, 'ops', flags);
  const publish = preparePublishing(flags, process.env);
  const evidence = await runHere(programs, { suite: opsSuite.name, policy }, flags.log);
  const { suite, environments } = sortEvidence(evidence);
  const report = { ...judgeWithoutBase(suite, policy), environments, policy, programs };
  publish({ report, cases: report.cases });
  await saveShaders(report, evidence, flags);
}
