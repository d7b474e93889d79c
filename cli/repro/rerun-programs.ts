import type { Program } from '../../core/engine/process/launch.ts';
import type { Reportable } from '../../core/reports/job-facts.ts';
import type { RerunRecord } from '../../core/reproduction/recurrence.ts';
import { judgeEvidence, sortEvidence } from '../../core/suites/judge.ts';
import { judgeWithoutBase } from '../../core/suites/ops/judge/without-base.ts';
import { opsSuite } from '../../core/suites/ops/suite.ts';
import { findBinary, refuseSharedLibraries } from '../standalone/binaries.ts';
import { runHere } from '../standalone/run-here.ts';
import type { StandaloneResult } from './recorded-result.ts';
import type { RerunRequest } from './rerun-until-sure.ts';

/** Runs the binaries of `vklab ops` or `vklab compare` again, as they are now. */
export async function rerunPrograms(
  { programs }: StandaloneResult,
  { policy, device, onEnvironment }: RerunRequest,
): Promise<RerunRecord<Reportable>> {
  const locate = ({ file, env, backend }: Program): Program => ({
    file: findBinary(file),
    env,
    backend: device ?? backend,
  });
  const head = locate(programs.head);
  const base = programs.base && locate(programs.base);
  if (base) await refuseSharedLibraries(base, head);

  const spec = { suite: opsSuite.name, policy } as const;
  const evidence = await runHere({ base, head }, spec);
  const { suite, environments } = sortEvidence(evidence);
  // These programs choose their own device, so it is known only once they have run.
  onEnvironment(environments.head ?? {});
  if (base) return { result: judgeEvidence(evidence, spec).result, evidence };
  return { result: { ...judgeWithoutBase(suite, policy), environments }, evidence };
}
