import { unjudged } from '../../core/protocol/result.ts';
import { judgeJob } from '../../core/suites/judge.ts';

/** Evidence that tells the stand-in judge what to find. */
export function script(verdict, rest = {}) {
  const environment = { script: JSON.stringify({ verdict, ...rest }) };
  return [{ type: 'environment', side: 'head', environment }];
}

/** Lets a test choose the judgement. Evidence without a script goes to the real judge. */
export function scriptedJudge(spec, evidence) {
  const environment = evidence.find((item) => item.environment?.script)?.environment;
  if (!environment) return judgeJob(spec, evidence);
  const { labFault = false, learnt, throws, tolerated, ...result } = JSON.parse(environment.script);
  if (throws) throw new Error(throws);
  if (tolerated && spec.policy.allowLostSupport) result.verdict = tolerated;
  const notes = evidence.flatMap((item) => item.cases ?? []);
  return {
    result: { ...unjudged('As scripted.'), notes, ...result },
    labFault,
    learnt: { recheckOnBase: [], workers: null, ...learnt },
  };
}
