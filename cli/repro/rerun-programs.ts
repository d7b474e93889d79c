import type { Program } from '../../core/engine/process/launch.ts';
import type { Reportable } from '../../core/reports/job-facts.ts';
import type { RerunRecord } from '../../core/reproduction/recurrence.ts';
import { isFuzzEvidence } from '../../core/suites/fuzz/evidence.ts';
import { judgeOneBuild } from '../../core/suites/fuzz/judge/judge.ts';
import { fuzzPolicySchema } from '../../core/suites/fuzz/policy.ts';
import { fuzzSuite } from '../../core/suites/fuzz/suite.ts';
import { judgeEvidence, sortEvidence } from '../../core/suites/judge.ts';
import { judgeWithoutBase } from '../../core/suites/ops/judge/without-base.ts';
import { opsPolicySchema } from '../../core/suites/ops/policy.ts';
import { findBinary, refuseSharedLibraries } from '../standalone/binaries.ts';
import { runHere } from '../standalone/run-here.ts';
import type { StandaloneResult } from './recorded-result.ts';
import type { RerunRequest } from './rerun-until-sure.ts';

/** Runs the binaries of `vklab ops`, `fuzz` or `compare` again, as they are now. */
export async function rerunPrograms(
  { suite: name, programs }: StandaloneResult,
  { policy, device, onEnvironment }: RerunRequest,
): Promise<RerunRecord<Reportable>> {
  const locate = (program: Program): Program => ({
    ...program,
    file: findBinary(program.file),
    modelBench: program.modelBench && findBinary(program.modelBench),
    backend: device ?? program.backend,
  });
  const head = locate(programs.head);
  const base = programs.base && locate(programs.base);
  if (base) await refuseSharedLibraries(base, head);

  const spec = { suite: name, policy };
  const evidence = await runHere({ base, head }, spec);
  const { suite, environments } = sortEvidence(evidence);
  // These programs choose their own device, so it is known only once they have run.
  onEnvironment(environments.head ?? {});
  if (base) return { result: judgeEvidence(evidence, spec).result, evidence };
  const result =
    name === fuzzSuite.name
      ? judgeOneBuild(evidence.filter(isFuzzEvidence), fuzzPolicySchema.parse(policy))
      : judgeWithoutBase(suite, opsPolicySchema.parse(policy));
  return { result: { ...result, environments }, evidence };
}
