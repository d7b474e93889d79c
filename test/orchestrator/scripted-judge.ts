import { unjudged } from '../../core/protocol/result.ts';

/** Evidence that tells the stand-in judge what to find. */
export function script(verdict, rest = {}) {
  const environment = { script: JSON.stringify({ verdict, ...rest }) };
  return [{ type: 'environment', side: 'head', environment }];
}

/** Lets a test choose the judgement, to see what the orchestrator makes of it. */
export function judgeJob(spec, evidence) {
  const { environment } = evidence.find((item) => item.environment?.script);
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
